/* The allocation check, which the server preloads into each kernel.
 *
 * It decides nothing. It counts what the process asks for, and once that passes the allowance
 * that the server publishes, it asks the server whether the next request may go ahead.
 * channel.py is the other end, and rules.py has the decision.
 *
 * It runs inside malloc, so it must not allocate, or take a lock of its own.
 */
#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define SETTING "JUPYTER_RESOURCE_MONITOR_CHECK="
#define PRELOAD "LD_PRELOAD="
#define THREAD_CREDIT (256 << 10) /* A thread counts this much by itself, which keeps malloc quick. */
#define PAGE 4096 /* Any larger page is a multiple of it. */
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))
#define CALLER __builtin_return_address(0)
#define A_WHILE 50000000 /* In nanoseconds. */

enum { GRANT, GRANT_AND_FILL, REFUSE, REFUSE_NEXT_TOO, REFUSE_FOR_A_WHILE }; /* As in rules.py. */

static struct {
    volatile uint64_t allowance;
    struct sockaddr_un server;
    volatile char is_launching[];
} *shared;
static uint64_t slot;
static const char *setting, *library;
static _Atomic uint64_t counted, least_size;
static PER_THREAD uint64_t credit, refused_size, refused_until, size_at_refusal;
static PER_THREAD char *refused_caller;
static PER_THREAD char last_answer, is_resolving;

/* These are glibc's, or those of an allocator that the user has preloaded. */
#define WRAPPED(X) \
    X(malloc) X(calloc) X(realloc) X(posix_memalign) X(aligned_alloc) X(memalign) X(mmap) X(sbrk) \
    X(execve) X(execvpe) X(posix_spawn) X(posix_spawnp) X(malloc_trim) X(malloc_usable_size)
#define DECLARE(name) static __typeof__(name) *next_##name;
#define RESOLVE(name) next_##name = dlsym(RTLD_NEXT, #name);
WRAPPED(DECLARE)

/* Other libraries allocate before our constructor runs. dlsym itself copes with a failure. */
static int resolve(void) {
    if (!next_malloc_usable_size && !is_resolving) {
        is_resolving = 1;
        WRAPPED(RESOLVE)
        is_resolving = 0;
    }
    return !is_resolving;
}

/* Returns what is resident plus what is reserved, so that it grows whenever either does. */
static uint64_t present_size(void) {
    char text[160] = "", *rest = text;
    uint64_t pages[6];
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    int is_read = read(file, text, sizeof text - 1) > 0;
    close(file);
    for (int field = 0; field < 6; field++) pages[field] = strtoul(rest, &rest, 10);
    return is_read ? (pages[1] - pages[2] + pages[5]) * getpagesize() : least_size;
}

static char ask(uint64_t size, void *caller, int is_mapping, int has_trimmed) {
    uint64_t thread = syscall(SYS_gettid);
    uint64_t question[] = {slot, thread, size, (uintptr_t)caller, is_mapping, has_trimmed};
    struct timeval patience = {.tv_sec = 10};
    struct ucred peer;
    socklen_t length = sizeof peer;
    char answer = GRANT;
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0) return GRANT;
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (TEMP_FAILURE_RETRY(connect(connection, (void *)&shared->server, sizeof shared->server)) ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) || peer.uid != geteuid() ||
        send(connection, question, sizeof question, MSG_NOSIGNAL) < 0 ||
        TEMP_FAILURE_RETRY(recv(connection, &answer, 1, 0)) < 1)
        shared->allowance = UINT64_MAX; /* Nobody asks again, unless the server comes back. */
    close(connection);
    return answer;
}

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

static char decide(uint64_t size, void *caller, int is_mapping) {
    uint64_t now = present_size();
    if (now < least_size) least_size = now;
    /* What was counted may have been freed since, so only real growth is kept. */
    counted = now - least_size + size;
    if (counted < shared->allowance && last_answer < REFUSE) return GRANT;
    char answer = ask(size, caller, is_mapping, 0);
    if (answer >= REFUSE) { /* Memory that glibc keeps for reuse may be enough. */
        next_malloc_trim(0);
        answer = ask(size, caller, is_mapping, 1);
    }
    least_size = present_size();
    counted = answer < REFUSE ? size : 0;
    if (answer == REFUSE_FOR_A_WHILE) {
        refused_caller = caller, refused_size = size, refused_until = nanoseconds() + A_WHILE;
        size_at_refusal = least_size;
    }
    return answer;
}

/* The request after a refusal is always put to the server, which so learns if it was handled. */
__attribute__((noinline)) static int check(size_t size, void *caller, int is_mapping) {
    int error = errno, cancel_state;
    if (!resolve()) return 0;
    /* An allocator tries again from a place close by. Another library may get another answer. */
    int is_same_caller = labs((char *)caller - refused_caller) < PAGE;
    if (is_same_caller && size >= refused_size && nanoseconds() < refused_until &&
        present_size() >= size_at_refusal) {
        errno = ENOMEM;
        return 0;
    } else if (last_answer == REFUSE_NEXT_TOO) {
        last_answer = REFUSE;
    } else if (shared && (last_answer >= REFUSE ||
                          (counted += size + THREAD_CREDIT) >= shared->allowance)) {
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        last_answer = decide(size, caller, is_mapping);
        pthread_setcancelstate(cancel_state, &cancel_state);
    } else {
        last_answer = GRANT;
    }
    credit = last_answer < REFUSE ? THREAD_CREDIT : 0;
    errno = last_answer < REFUSE ? error : ENOMEM;
    return last_answer < REFUSE;
}

static inline int has_credit(size_t size) {
    return __builtin_expect(size < credit, 1) && (credit -= size, 1);
}

static inline int may_have(size_t size, void *caller) {
    return has_credit(size) || check(size, caller, 0);
}

/* Only this fills a block when told to, since calloc's are often meant to stay sparse. */
void *malloc(size_t size) {
    if (has_credit(size)) return next_malloc(size);
    volatile char *block = check(size, CALLER, 0) ? next_malloc(size) : NULL;
    if (block && last_answer == GRANT_AND_FILL)
        for (size_t at = 0; at < size; at += PAGE) block[at] = 0;
    return (void *)block;
}

void *calloc(size_t count, size_t each) {
    /* If this overflows, the real calloc fails. */
    return may_have(count * each, CALLER) ? next_calloc(count, each) : NULL;
}

void *realloc(void *old, size_t size) {
    size_t held = old && size >= credit && resolve() ? next_malloc_usable_size(old) : 0;
    if (held && size <= held) return next_realloc(old, size);
    /* A block with a mapping of its own ends on a page, and grows without being copied. */
    int is_copied = ((uintptr_t)old + held) % PAGE != 0;
    return may_have(is_copied ? size : size - held, CALLER) ? next_realloc(old, size) : NULL;
}

void *aligned_alloc(size_t alignment, size_t size) {
    return may_have(size, CALLER) ? next_aligned_alloc(alignment, size) : NULL;
}

void *memalign(size_t alignment, size_t size) {
    return may_have(size, CALLER) ? next_memalign(alignment, size) : NULL;
}

int posix_memalign(void **result, size_t alignment, size_t size) {
    return may_have(size, CALLER) ? next_posix_memalign(result, alignment, size) : ENOMEM;
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    int takes_memory = flags & MAP_ANONYMOUS && protection & PROT_WRITE;
    int may = takes_memory ? check(size, CALLER, !(flags & MAP_POPULATE)) : resolve();
    return may ? next_mmap(address, size, protection, flags, file, offset) : MAP_FAILED;
}
__attribute__((alias("mmap"))) __typeof__(mmap64) mmap64;

/* jemalloc turns to this when mmap fails. */
void *sbrk(intptr_t size) {
    return (size > 0 ? check(size, CALLER, 1) : resolve()) ? next_sbrk(size) : (void *)-1;
}

/* Each process takes the check out of its environment as it starts, so no program inherits it.
 * Until the kernel has answered, they put it back for what they run: they may be its launchers.
 * The environment is edited by hand, because bash replaces getenv and unsetenv with its own. */

static size_t find(char *const *environment, const char *prefix) {
    size_t at = 0;
    while (environment[at] && !(prefix && !strncmp(environment[at], prefix, strlen(prefix)))) at++;
    return at;
}

static void remove_entry(char **entry) {
    while ((entry[0] = entry[1])) entry++;
}

__attribute__((constructor)) static void start(void) {
    char **preload = &environ[find(environ, PRELOAD)], *ours, *path;
    Dl_info self;
    if (!resolve() || !*preload || !dladdr(&slot, &self)) return;
    if (!(ours = strstr(*preload, library = self.dli_fname))) return;
    char *rest = ours + strlen(library);
    rest += strspn(rest, ": ");
    memmove(ours, rest, strlen(rest) + 1);
    if (!strcmp(*preload, PRELOAD)) remove_entry(preload);
    if (!(setting = environ[find(environ, SETTING)])) return;
    remove_entry(&environ[find(environ, SETTING)]);
    slot = strtoul(setting + strlen(SETTING), &path, 10);
    int file = open(path, O_RDWR | O_CLOEXEC);
    off_t size = lseek(file, 0, SEEK_END);
    __typeof__(shared) page = next_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    /* Only glibc has malloc_trim. A late start is that of a static kernel's child. */
    if (page != MAP_FAILED && next_malloc_trim && page->is_launching[slot]) shared = page;
    errno = 0;
}

static char *const *with_check(char *const *environment, char **copy, char preload[PATH_MAX]) {
    size_t at = find(environment, PRELOAD), count = find(environment, NULL);
    const char *others = at < count ? environment[at] + strlen(PRELOAD) : "";
    /* A sandbox may hide the library, and AddressSanitizer exits unless it is loaded first. */
    if (access(library, R_OK) || strstr(others, "asan") || strlen(others) > PATH_MAX / 2)
        return environment;
    stpcpy(stpcpy(stpcpy(stpcpy(preload, PRELOAD), library), *others ? ":" : ""), others);
    memcpy(copy, environment, count * sizeof *copy);
    copy[at] = preload;
    count += at == count;
    copy[count] = (char *)setting;
    copy[count + 1] = NULL;
    return copy;
}

#define PASSED_ON(envp) \
    (resolve() && shared && shared->is_launching[slot] && envp \
         ? with_check(envp, alloca((find(envp, NULL) + 3) * sizeof(char *)), alloca(PATH_MAX)) \
         : envp)

int execve(const char *path, char *const argv[], char *const envp[]) {
    char *const *environment = PASSED_ON(envp);
    return next_execve(path, argv, environment);
}

int execvpe(const char *name, char *const argv[], char *const envp[]) {
    char *const *environment = PASSED_ON(envp);
    return next_execvpe(name, argv, environment);
}

int execv(const char *path, char *const argv[]) { return execve(path, argv, environ); }

int execvp(const char *name, char *const argv[]) { return execvpe(name, argv, environ); }

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const argv[], char *const envp[]) {
    char *const *environment = PASSED_ON(envp);
    return next_posix_spawn(pid, path, actions, attributes, argv, environment);
}

int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const argv[], char *const envp[]) {
    char *const *environment = PASSED_ON(envp);
    return next_posix_spawnp(pid, name, actions, attributes, argv, environment);
}
