/* For kernels that call the host: GCC's and clang's in either model, and hand-written ones. All of
 * it is inlined, so it needs no `routine` or `declare target`. A GPU must be Volta or later.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef COPRESENT_HOST_CALL_H
#define COPRESENT_HOST_CALL_H

#include "copresent.h"

#if defined(__CUDACC__)
#define COPRESENT_INLINE_ static __device__ __forceinline__
#else
#define COPRESENT_INLINE_ static inline __attribute__((always_inline))
#endif

#if defined(COPRESENT_FENCE_)
#elif defined(__CUDACC__)
#define COPRESENT_FENCE_() __threadfence_system()
#elif defined(__NVPTX__)
#define COPRESENT_FENCE_() __nvvm_membar_sys()
#else
#define COPRESENT_FENCE_() __sync_synchronize()
#endif

#if defined(__CUDACC__)
#define COPRESENT_ADD_(place, amount) atomicAdd(place, amount)
#else
#define COPRESENT_ADD_(place, amount) __atomic_fetch_add(place, amount, __ATOMIC_RELAXED)
#endif

/* ---- The channel, which programs have compiled in, and so never changes ---- */

enum { COPRESENT_SLOTS_ = 256, COPRESENT_CHUNK_WORDS_ = 512 };
#define COPRESENT_CLOSED_ 0x80000000u

typedef uint64_t __attribute__((may_alias)) copresent_word_;

/* Its holder posts a request's number, and may touch it again when the answer is that number. */
typedef struct __attribute__((aligned(128))) copresent_slot_ {
    uint32_t answer;
    uint64_t function, input_bytes, output_bytes;
    int64_t result, status;
    copresent_word_ data[COPRESENT_CHUNK_WORDS_];
} copresent_slot_;

/* In pinned host memory. */
typedef struct copresent_mail_ {
    uint32_t requests[COPRESENT_SLOTS_];
    copresent_slot_ slots[COPRESENT_SLOTS_];
} copresent_mail_;

/* In device memory, where atomic operations are quick. */
typedef struct copresent_tickets_ {
    uint32_t next, unused;
    struct {
        uint32_t turn, requests;
    } slots[COPRESENT_SLOTS_];
} copresent_tickets_;

/* What a copresent_host_function points to. */
typedef struct copresent_channel_ {
    copresent_mail_ *mail;
    copresent_tickets_ *tickets;
    int (*pause)(void); /* Null on a GPU. */
} copresent_channel_;

/* ---- A call in steps: open, put, finish, get, close. Each piece is padded to whole words. ---- */

typedef struct copresent_call_ {
    copresent_channel_ channel;
    copresent_slot_ *slot;
    uint32_t number, request, words;
    copresent_status status;
} copresent_call_;

COPRESENT_INLINE_ void copresent_pause_(const copresent_call_ *call) {
#if !defined(__CUDACC__) && !defined(__NVPTX__)
    if (call->channel.pause) {
        call->channel.pause();
    }
#endif
    (void)call;
}

COPRESENT_INLINE_ void copresent_open_(copresent_call_ *call, copresent_host_function function,
                                       size_t input_bytes, size_t output_bytes) {
    call->channel = *(const copresent_channel_ *)(uintptr_t)function;
    copresent_tickets_ *tickets = call->channel.tickets;
    uint32_t ticket = COPRESENT_ADD_(&tickets->next, 1u);
    call->number = ticket % COPRESENT_SLOTS_;
    while (COPRESENT_ADD_(&tickets->slots[call->number].turn, 0u) != ticket) {
        copresent_pause_(call);
    }
    COPRESENT_FENCE_();
    call->request = *(volatile uint32_t *)&tickets->slots[call->number].requests;
    call->slot = &call->channel.mail->slots[call->number];
    call->slot->function = function;
    call->slot->input_bytes = input_bytes;
    call->slot->output_bytes = output_bytes;
    call->words = 0;
    call->status = COPRESENT_OK;
}

/* Sends the slot, and waits until it has come back. */
COPRESENT_INLINE_ void copresent_exchange_(copresent_call_ *call) {
    uint32_t answer = 0;
    call->words = 0;
    if (call->status != COPRESENT_OK) {
        return;
    }
    call->request = (call->request + 1) % COPRESENT_CLOSED_;
    COPRESENT_FENCE_();
    *(volatile uint32_t *)&call->channel.mail->requests[call->number] = call->request;
    for (;;) {
        answer = *(volatile uint32_t *)&call->slot->answer;
        if (answer == call->request || answer == COPRESENT_CLOSED_) {
            break;
        }
        copresent_pause_(call);
#if !defined(__clang__) && !defined(__CUDACC__)
        /* GCC's PTX does not mark the load as volatile. */
        COPRESENT_FENCE_();
#endif
    }
    COPRESENT_FENCE_();
    call->status =
        answer == call->request ? (copresent_status)call->slot->status : COPRESENT_CANCELLED;
}

COPRESENT_INLINE_ void copresent_put_(copresent_call_ *call, const void *data, size_t bytes) {
    const unsigned char *from = (const unsigned char *)data;
    for (size_t done = 0; done < bytes && call->status == COPRESENT_OK; done += 8) {
        uint64_t word = 0;
        if (bytes - done >= 8 && (uintptr_t)from % 8 == 0) {
            word = *(const copresent_word_ *)(from + done);
        } else {
            for (size_t i = 0; i < 8 && done + i < bytes; i++) {
                word |= (uint64_t)from[done + i] << 8 * i;
            }
        }
        if (call->words == COPRESENT_CHUNK_WORDS_) {
            copresent_exchange_(call);
        }
        call->slot->data[call->words++] = word;
    }
}

COPRESENT_INLINE_ void copresent_get_(copresent_call_ *call, void *data, size_t bytes) {
    unsigned char *to = (unsigned char *)data;
    for (size_t done = 0; done < bytes; done += 8) {
        if (call->words == COPRESENT_CHUNK_WORDS_) {
            copresent_exchange_(call);
        }
        if (call->status != COPRESENT_OK) {
            return;
        }
        uint64_t word = call->slot->data[call->words++];
        if (bytes - done >= 8 && (uintptr_t)to % 8 == 0) {
            *(copresent_word_ *)(to + done) = word;
        } else {
            for (size_t i = 0; i < 8 && done + i < bytes; i++) {
                to[done + i] = (unsigned char)(word >> 8 * i);
            }
        }
    }
}

COPRESENT_INLINE_ copresent_status copresent_close_(copresent_call_ *call) {
    copresent_tickets_ *tickets = call->channel.tickets;
    *(volatile uint32_t *)&tickets->slots[call->number].requests = call->request;
    COPRESENT_FENCE_();
    COPRESENT_ADD_(&tickets->slots[call->number].turn, (uint32_t)COPRESENT_SLOTS_);
    return call->status;
}

/* ---- The call ---- */

/* Copies the input to the host, runs the function there, and copies back at most `output_bytes`.
 * Returns the function's own status; BAD_HANDLE if it is null or unregistered; NO_MEMORY if the
 * host has no room for the buffers; CANCELLED in a process that is ending or was forked. `result`
 * may be null, and is set only on success. */
COPRESENT_INLINE_ copresent_status copresent_call_host(copresent_host_function function,
                                                       const void *input, size_t input_bytes,
                                                       void *output, size_t output_bytes,
                                                       int64_t *result) {
    copresent_call_ call;
    if (function == 0) {
        return COPRESENT_BAD_HANDLE;
    }
    copresent_open_(&call, function, input_bytes, output_bytes);
    copresent_put_(&call, input, input_bytes);
    copresent_exchange_(&call);
    if (call.status == COPRESENT_OK) {
        size_t given = call.slot->output_bytes;
        if (result) {
            *result = call.slot->result;
        }
        copresent_get_(&call, output, given < output_bytes ? given : output_bytes);
    }
    return copresent_close_(&call);
}

#endif
