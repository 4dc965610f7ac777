enum { N = 100 };

double square(double x);
void square_with_llvm(double *a);
/* Each returns the sum of the thread numbers in a team of three. */
int team_of_gcc(void), team_of_llvm(void);
/* Calls team_of_gcc. */
int call_back(void);
int present_for_llvm(const void *host);
