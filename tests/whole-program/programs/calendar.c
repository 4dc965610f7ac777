/* Clocks and dates. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

int main(void) {
    char text[64];
    struct timespec start, end;
    struct timeval now;
    setenv("TZ", "XXX-2", 1);
    tzset();
    time_t moment = 1000000000;
    struct tm parts = *localtime(&moment);
    strftime(text, sizeof text, "%A %F %T %Z", &parts);
    printf("%s, %d in Greenwich, %s", text, gmtime(&moment)->tm_hour, ctime(&moment));
    parts.tm_mday += 100;
    printf("%g, ", difftime(mktime(&parts), moment));
    printf("%s", asctime(&parts));
    clock_gettime(CLOCK_MONOTONIC, &start);
    usleep(2000);
    clock_gettime(CLOCK_MONOTONIC, &end);
    gettimeofday(&now, NULL);
    printf("%d %d %d\n", end.tv_sec > start.tv_sec || end.tv_nsec > start.tv_nsec,
           now.tv_sec > moment && time(NULL) > moment, clock() >= 0);
}
