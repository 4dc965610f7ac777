/* The generators of stdlib.h, with the host's sequences. */

/* Each number is the sum of those 3 and 31 before it. */
enum { LAG = 31, SHORT_LAG = 3 };

static struct {
    uint32_t lock, words[LAG];
    int next;
    bool is_seeded;
} additive;

static long next_sum(void) {
    uint32_t *sum = &additive.words[(additive.next + SHORT_LAG) % LAG];
    *sum += additive.words[additive.next];
    additive.next = (additive.next + 1) % LAG;
    return *sum >> 1;
}

void srandom(unsigned seed) {
    int64_t word = (int32_t)(seed ? seed : 1);
    for (int i = 0; i < LAG; i++) {
        additive.words[i] = (uint32_t)word;
        word = (16807 * word % INT32_MAX + INT32_MAX) % INT32_MAX;
    }
    additive.next = 0;
    additive.is_seeded = true;
    for (int i = 0; i < 10 * LAG; i++) {
        next_sum();
    }
}
ALSO(srandom, srand)

long random(void) {
    lock_if_parallel(&additive.lock);
    if (!additive.is_seeded) {
        srandom(1);
    }
    long number = next_sum();
    unlock_if_parallel(&additive.lock);
    return number;
}

int rand(void) {
    return (int)random();
}

int rand_r(unsigned *seed) {
    int number = 0;
    for (int part = 0; part < 3; part++) {
        *seed = *seed * 1103515245 + 12345;
        number = number << 10 ^ (int)(*seed >> 16 & (part == 0 ? 2047 : 1023));
    }
    return number;
}

static unsigned short congruential[3];

static uint64_t next_48(unsigned short *state) {
    uint64_t x =
        (state[0] | (uint64_t)state[1] << 16 | (uint64_t)state[2] << 32) * 0x5deece66d + 11;
    for (int i = 0; i < 3; i++) {
        state[i] = (unsigned short)(x >> 16 * i);
    }
    return x << 16 >> 16;
}

void srand48(long seed) {
    congruential[0] = 0x330e;
    congruential[1] = (unsigned short)seed;
    congruential[2] = (unsigned short)(seed >> 16);
}

unsigned short *seed48(unsigned short *seed) {
    static unsigned short before[3];
    memcpy(before, congruential, sizeof before);
    memcpy(congruential, seed, sizeof congruential);
    return before;
}

#define GENERATOR(type, with_state, name, value)                                                   \
    type with_state(unsigned short *state) { return value; }                                       \
    type name(void) { return with_state(congruential); }
GENERATOR(double, erand48, drand48, (double)next_48(state) * 0x1p-48)
GENERATOR(long, nrand48, lrand48, (long)(next_48(state) >> 17))
GENERATOR(long, jrand48, mrand48, (int32_t)(next_48(state) >> 16))
