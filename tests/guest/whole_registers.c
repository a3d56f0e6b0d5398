/* Preloaded into user-mode-linux, so that it boots on processors with AMX.
 *
 * It restores a process's registers from a buffer of fixed size, and Linux accepts only one that
 * is as large as this processor's. The registers beyond it are ones that no guest can use.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <string.h>
#include <sys/types.h>
#include <sys/uio.h>

enum { GET_REGISTERS = 0x4204, SET_REGISTERS = 0x4205 }; /* sys/ptrace.h declares ptrace otherwise. */

long ptrace(int request, pid_t pid, void *address, void *data) {
    static long (*next)(int, pid_t, void *, void *);
    static char padded[1 << 16];
    static struct iovec whole;
    if (!next) next = dlsym(RTLD_NEXT, "ptrace");
    if (request != SET_REGISTERS || address != (void *)NT_X86_XSTATE)
        return next(request, pid, address, data);
    if (!whole.iov_base) { /* Reading them gives their size. */
        whole = (struct iovec){padded, sizeof padded};
        next(GET_REGISTERS, pid, address, &whole);
    }
    struct iovec *given = data;
    memcpy(padded, given->iov_base, given->iov_len);
    return next(request, pid, address, &whole);
}
