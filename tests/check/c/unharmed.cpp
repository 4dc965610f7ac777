// Correct programs that --check=strict must leave as they are.
#include <fcntl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int count = 4096;

void require(bool holds, const char *what) {
    if (!holds) {
        std::fprintf(stderr, "wrong: %s\n", what);
        std::exit(3);
    }
}

void add_one(double *values) {
#pragma acc parallel loop copy(values[0:count])
    for (int i = 0; i < count; i++) {
        values[i] += 1;
    }
}

void threads() {
    std::vector<double> values(4 * count);
    std::vector<std::thread> team;
    for (int part = 0; part < 4; part++) {
        team.emplace_back([&values, part] {
            for (int step = 0; step < 50; step++) {
                add_one(&values[part * count]);
                values[part * count] += 1;
            }
        });
    }
    for (std::thread &member : team) {
        member.join();
    }
    require(values[3 * count] == 100 && values.back() == 50, "the sums");
}

// The kernel fills a host copy that was old.
void system_calls() {
    static double values[count];
    int zeros = open("/dev/zero", O_RDONLY);
#pragma acc data create(values)
    {
#pragma acc parallel loop present(values)
        for (int i = 0; i < count; i++) {
            values[i] = 1;
        }
        require(read(zeros, values, sizeof values) == sizeof values, "the read");
        require(values[7] + 1 == 1, "what was read");
    }
}

std::atomic<int> ticks;
sigjmp_buf recovery;

void signals() {
    std::signal(SIGALRM, [](int) { ticks++; });
    itimerval often = {{0, 200}, {0, 200}};
    setitimer(ITIMER_REAL, &often, nullptr);
    std::vector<double> values(count);
    int steps = 0;
    for (; ticks < 200; steps++) {
        add_one(values.data());
    }
    often = {};
    setitimer(ITIMER_REAL, &often, nullptr);
    require(values[count - 1] == steps, "the sum between signals");

    std::signal(SIGSEGV, [](int) { siglongjmp(recovery, 1); });
    if (sigsetjmp(recovery, 1) == 0) {
        int *volatile nowhere = nullptr;
        *nowhere = 1;
        require(false, "the crash");
    }
}

[[gnu::noinline]] int descend(int depth, std::string trail) {
    if (depth == 0) {
        throw std::runtime_error(trail);
    }
    return descend(depth - 1, trail + "x") + 1;
}

void exceptions() {
    for (int depth = 0; depth < 3; depth++) {
        std::vector<double> values(count);
        try {
            add_one(values.data());
            descend(depth, "");
        } catch (const std::runtime_error &error) {
            require(int(std::strlen(error.what())) == depth && values[0] == 1, "the exception");
        }
    }
}

void a_switch() {
    int results[12];
#pragma acc parallel loop copyout(results)
    for (int i = 0; i < 12; i++) {
        volatile int x = i;
        switch (x) {
        case 0: results[i] = x + 7; break;
        case 1: results[i] = x * 3; break;
        case 2: results[i] = x << 4; break;
        case 3: results[i] = x - 9; break;
        case 4: results[i] = x * x; break;
        case 5: results[i] = ~x; break;
        default: results[i] = 0;
        }
    }
    require(results[2] == 32 && results[5] == -6 && results[11] == 0, "the switch");
}

void a_child() {
    std::vector<double> values(count);
    add_one(values.data());
    if (fork() == 0) {
        _exit(std::to_string(values[0]) == "1.000000" ? 7 : 0);
    }
    int status;
    require(wait(&status) > 0 && WEXITSTATUS(status) == 7, "the child");
}

// Only some members of each struct are ever set, and whole structs are copied.
void padding() {
    struct particle {
        char kind;
        double mass;
    } made[64], copied[64];
#pragma acc serial create(made) copyout(copied)
    for (int i = 0; i < 128; i++) {
        if (i < 64) {
            made[i].kind = 'p';
            made[i].mass = i;
        } else {
            copied[i - 64] = made[i - 64];
        }
    }
    std::vector<particle> kept(copied, copied + 64);
    require(kept[9].kind == 'p' && kept[9].mass == 9, "the structs");
}

} // namespace

int main(int, char **argv) {
    const std::map<std::string, void (*)()> cases = {
        {"threads", threads},       {"system_calls", system_calls}, {"signals", signals},
        {"exceptions", exceptions}, {"a_switch", a_switch},         {"a_child", a_child},
        {"padding", padding},
    };
    cases.at(argv[1])();
}
