/* getopt and getopt_long. As on the host, options may follow the other arguments. */

struct option {
    const char *name;
    enum { NO_VALUE, NEEDED_VALUE, OPTIONAL_VALUE } value;
    int *flag, result;
};

char *optarg;
int optind = 1, opterr = 1, optopt = '?';

/* The letters that are left of the word at optind. */
static char *cluster;
/* How many of the words just before optind are no options. */
static int passed_words;

struct parse {
    int argc;
    char **argv;
    const char *letters;
    bool is_quiet;
};

/* The word at optind goes before those that were passed. */
static char *take_word(const struct parse *parse) {
    char **word = &parse->argv[optind++], *taken = *word;
    if (passed_words) {
        memmove(word - passed_words + 1, word - passed_words, passed_words * sizeof *word);
        word[-passed_words] = taken;
    }
    return taken;
}

#define COMPLAIN(parse, format, ...)                                                               \
    (void)(opterr && !(parse)->is_quiet &&                                                         \
           fprintf(stderr, "%s: " format "\n", (parse)->argv[0], __VA_ARGS__))

static int short_option(const struct parse *parse) {
    char letter = *cluster++;
    const char *known = letter == ':' ? NULL : strchr(parse->letters, letter);
    bool takes_value = known && known[1] == ':';
    optarg = takes_value && *cluster ? cluster : NULL;
    if (takes_value || !*cluster) {
        cluster = NULL;
        take_word(parse);
    }
    if (!known) {
        COMPLAIN(parse, "invalid option -- '%c'", letter);
        optopt = letter;
        return '?';
    } else if (takes_value && !optarg && known[2] != ':') {
        if (optind == parse->argc) {
            COMPLAIN(parse, "option requires an argument -- '%c'", letter);
            optopt = letter;
            return parse->is_quiet ? ':' : '?';
        }
        optarg = take_word(parse);
    }
    return letter;
}

static int long_option(const struct parse *parse, const struct option *options, int *position) {
    char *name = take_word(parse) + 2, *end = strchrnul(name, '=');
    const struct option *found = NULL;
    int matches = 0;
    for (const struct option *option = options; option->name; option++) {
        if (strncmp(option->name, name, (size_t)(end - name)) == 0) {
            found = option;
            if (!option->name[end - name]) {
                matches = 1;
                break;
            }
            matches++;
        }
    }
    if (matches != 1) {
        matches ? COMPLAIN(parse, "option '--%s' is ambiguous", name)
                : COMPLAIN(parse, "unrecognized option '--%s'", name);
        optopt = 0;
        return '?';
    } else if (*end && found->value == NO_VALUE) {
        COMPLAIN(parse, "option '--%s' doesn't allow an argument", found->name);
        optopt = found->result;
        return '?';
    } else if (!*end && found->value == NEEDED_VALUE && optind == parse->argc) {
        COMPLAIN(parse, "option '--%s' requires an argument", found->name);
        optopt = found->result;
        return parse->is_quiet ? ':' : '?';
    }
    optarg = *end ? end + 1 : found->value == NEEDED_VALUE ? take_word(parse) : NULL;
    if (position) {
        *position = (int)(found - options);
    }
    return found->flag ? (*found->flag = found->result, 0) : found->result;
}

int getopt_long(int argc, char *const *argv, const char *letters, const struct option *options,
                int *position) {
    char order = *letters == '+' || *letters == '-' ? *letters++
                 : getenv("POSIXLY_CORRECT")        ? '+'
                                                    : 0;
    const struct parse parse = {argc, (char **)argv, letters, *letters == ':'};
    if (optind == 0 || optind <= passed_words) {
        optind += optind == 0;
        cluster = NULL;
        passed_words = 0;
    }
    for (optarg = NULL; !cluster && optind < argc; optind++, passed_words++) {
        char *word = argv[optind];
        if (strcmp(word, "--") == 0) {
            take_word(&parse);
            break;
        } else if (word[0] == '-' && word[1] == '-' && options) {
            return long_option(&parse, options, position);
        } else if (word[0] == '-' && word[1]) {
            cluster = word + 1;
            break;
        } else if (order == '+') {
            break;
        } else if (order == '-') {
            optarg = take_word(&parse);
            return 1;
        }
    }
    if (cluster) {
        return short_option(&parse);
    }
    optind -= passed_words;
    passed_words = 0;
    return -1;
}

int getopt(int argc, char *const *argv, const char *letters) {
    return getopt_long(argc, argv, letters, NULL, NULL);
}
ALSO(getopt, __posix_getopt)
