#define CHECK(condition) call require(condition, __LINE__)
#define CHECK_OK(result) call require_status(result, COPRESENT_OK, "", __LINE__)
#define CHECK_ERROR(result, expected, words) call require_status(result, expected, words, __LINE__)
