/* The environment, which is the device's copy. The host's is changed too, for TZ and the like. */

char **environ;

static char **variable_named(const char *name, size_t length) {
    char **variable = environ;
    while (*variable && (strncmp(*variable, name, length) != 0 || (*variable)[length] != '=')) {
        variable++;
    }
    return variable;
}

char *getenv(const char *name) {
    size_t length = strlen(name);
    char *variable = *variable_named(name, length);
    return variable ? variable + length + 1 : NULL;
}
ALSO(getenv, secure_getenv)

int putenv(char *setting) {
    size_t length = strcspn(setting, "=");
    char **variable = variable_named(setting, length);
    if (!*variable) {
        size_t count = (size_t)(variable - environ);
        char **longer = calloc(count + 2, sizeof *longer);
        if (!longer) {
            return -1;
        }
        environ = memcpy(longer, environ, count * sizeof *longer);
        variable = environ + count;
    }
    *variable = setting;
    return 0;
}

int setenv(const char *name, const char *value, int replaces) {
    char *setting;
    if (HOST(setenv, STRING(name), STRING(value), NUMBER(replaces)) & 1) {
        return -1;
    } else if (!replaces && getenv(name)) {
        return 0;
    }
    return asprintf(&setting, "%s=%s", name, value) < 0 ? -1 : putenv(setting);
}

int unsetenv(const char *name) {
    for (char **variable = variable_named(name, strlen(name)); *variable; variable++) {
        variable[0] = variable[1];
    }
    return (int)HOST(unsetenv, STRING(name));
}

FORWARD_VOID(tzset, (void), NOTHING)
