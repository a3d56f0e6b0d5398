/* A stand-in for the calls that we make to macOS's libSystem. It answers from Linux's /proc.
 *
 * The structures have the fields of Apple's <sys/proc_info.h>, <sys/resource.h> and <sys/mount.h>,
 * in their order, so that the compiler lays them out. What we should not read holds a wrong
 * value.
 *
 * Tests set the variables below to give what Linux cannot.
 */
#include <dirent.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int64_t memory_size, pressure_level = 1, translated;
int64_t compressed_pid, compressed_bytes; /* That much is in its footprint, but is not resident. */

struct proc_bsdinfo {
  uint32_t pbi_flags, pbi_status, pbi_xstatus, pbi_pid, pbi_ppid;
  uint32_t pbi_uid, pbi_gid, pbi_ruid, pbi_rgid, pbi_svuid, pbi_svgid, rfu_1;
  char pbi_comm[16], pbi_name[32];
  uint32_t pbi_nfiles, pbi_pgid, pbi_pjobc, e_tdev, e_tpgid;
  int32_t pbi_nice;
  uint64_t pbi_start_tvsec, pbi_start_tvusec;
};

struct proc_taskinfo {
  uint64_t pti_virtual_size, pti_resident_size, pti_total_user, pti_total_system;
  uint64_t pti_threads_user, pti_threads_system;
  int32_t pti_policy, pti_faults, pti_pageins, pti_cow_faults, pti_messages_sent;
  int32_t pti_messages_received, pti_syscalls_mach, pti_syscalls_unix, pti_csw, pti_threadnum;
  int32_t pti_numrunning, pti_priority;
};

struct rusage_info_v4 {
  uint8_t ri_uuid[16];
  uint64_t ri_user_time, ri_system_time, ri_pkg_idle_wkups, ri_interrupt_wkups, ri_pageins;
  uint64_t ri_wired_size, ri_resident_size, ri_phys_footprint, ri_proc_start_abstime;
  uint64_t ri_proc_exit_abstime, ri_child_user_time, ri_child_system_time, ri_child_pkg_idle_wkups;
  uint64_t ri_child_interrupt_wkups, ri_child_pageins, ri_child_elapsed_abstime;
  uint64_t ri_diskio_bytesread, ri_diskio_byteswritten, ri_cpu_time_qos_default;
  uint64_t ri_cpu_time_qos_maintenance, ri_cpu_time_qos_background, ri_cpu_time_qos_utility;
  uint64_t ri_cpu_time_qos_legacy, ri_cpu_time_qos_user_initiated, ri_cpu_time_qos_user_interactive;
  uint64_t ri_billed_system_time, ri_serviced_system_time, ri_logical_writes;
  uint64_t ri_lifetime_max_phys_footprint, ri_instructions, ri_cycles, ri_billed_energy;
  uint64_t ri_serviced_energy, ri_interval_max_phys_footprint, ri_runnable_time;
};

_Static_assert(sizeof(struct proc_bsdinfo) == 136, "PROC_PIDTBSDINFO_SIZE");
_Static_assert(sizeof(struct proc_taskinfo) == 96, "PROC_PIDTASKINFO_SIZE");
_Static_assert(sizeof(struct rusage_info_v4) == 296, "sizeof(struct rusage_info_v4)");

enum { PROC_UID_ONLY = 4, PROC_PIDTBSDINFO = 3, PROC_PIDTASKINFO = 4, RUSAGE_INFO_V4 = 4 };
enum { SRUN = 2, SZOMB = 5, PROC_FLAG_EXEC = 0x4000, WRONG = 0x5a };
enum { MACH_TICKS_PER_SECOND = 24000000, LINUX_TICKS_PER_SECOND = 100, LINUX_FORKNOEXEC = 0x40 };

/* The numbers are those of the fields of /proc/PID/stat in proc(5). */
enum { PPID = 4, PGRP = 5, FLAGS = 9, MINFLT = 10, UTIME = 14, STIME, CUTIME, CSTIME };
enum { THREADS = 20, STARTTIME = 22 };
typedef struct { char name[16], state; long long field[STARTTIME + 1]; } Stat;

static int read_stat(int pid, Stat *stat) {
  char path[64], text[1024] = "";
  sprintf(path, "/proc/%d/stat", pid);
  FILE *file = fopen(path, "r");
  if (!file) return 0;
  size_t length = fread(text, 1, sizeof text - 1, file);
  fclose(file);
  if (!length) return 0;
  char *rest = strrchr(text, ')');
  *rest = 0;
  snprintf(stat->name, sizeof stat->name, "%s", strchr(text, '(') + 1);
  stat->state = rest[2];
  rest += 3;
  for (int number = PPID; number <= STARTTIME; number++) stat->field[number] = strtoll(rest, &rest, 10);
  return 1;
}

static long long find(const char *path, const char *key) {
  char line[256];
  long long found = 0;
  FILE *file = fopen(path, "r");
  while (file && fgets(line, sizeof line, file)) {
    if (strncmp(line, key, strlen(key)) == 0) found = atoll(line + strlen(key));
  }
  if (file) fclose(file);
  return found;
}

static long long status(int pid, const char *key) {
  char path[64];
  sprintf(path, "/proc/%d/status", pid);
  return find(path, key);
}

int proc_listpids(uint32_t type, uint32_t user, int *pids, int size) {
  int count = 0;
  struct stat owner;
  DIR *folder = opendir("/proc");
  for (struct dirent *entry; type == PROC_UID_ONLY && (entry = readdir(folder));) {
    int pid = atoi(entry->d_name);
    int is_users = pid && fstatat(dirfd(folder), entry->d_name, &owner, 0) == 0 && owner.st_uid == user;
    if (is_users && count < size / (int)sizeof(int)) pids[count++] = pid;
  }
  closedir(folder);
  return count * sizeof(int);
}

int proc_pidinfo(int pid, int flavor, uint64_t zombies_too, void *buffer, int size) {
  Stat stat;
  if (!read_stat(pid, &stat) || (stat.state == 'Z' && !zombies_too)) return 0;
  if (flavor == PROC_PIDTBSDINFO && size >= (int)sizeof(struct proc_bsdinfo)) {
    struct proc_bsdinfo *info = memset(buffer, WRONG, sizeof *info);
    long long started = stat.field[STARTTIME];
    info->pbi_flags = stat.field[FLAGS] & LINUX_FORKNOEXEC ? 0 : PROC_FLAG_EXEC;
    info->pbi_status = stat.state == 'Z' ? SZOMB : SRUN;
    info->pbi_ppid = stat.field[PPID];
    info->pbi_ruid = status(pid, "Uid:");
    info->pbi_pgid = stat.field[PGRP];
    strcpy(info->pbi_comm, stat.name);
    strcpy(info->pbi_name, stat.name);
    info->pbi_start_tvsec = find("/proc/stat", "btime") + started / LINUX_TICKS_PER_SECOND;
    info->pbi_start_tvusec = started % LINUX_TICKS_PER_SECOND * 1000000 / LINUX_TICKS_PER_SECOND;
    return sizeof *info;
  }
  if (flavor == PROC_PIDTASKINFO && size >= (int)sizeof(struct proc_taskinfo)) {
    struct proc_taskinfo *task = memset(buffer, WRONG, sizeof *task);
    task->pti_faults = stat.field[MINFLT];
    task->pti_threadnum = stat.field[THREADS];
    return sizeof *task;
  }
  return 0;
}

int proc_pid_rusage(int pid, int flavor, struct rusage_info_v4 *usage) {
  Stat stat;
  const long long scale = MACH_TICKS_PER_SECOND / LINUX_TICKS_PER_SECOND;
  if (flavor != RUSAGE_INFO_V4 || !read_stat(pid, &stat)) return -1;
  memset(usage, WRONG, sizeof *usage);
  memset(usage->ri_uuid, 0, sizeof usage->ri_uuid);
  strcpy((char *)usage->ri_uuid, stat.name);
  usage->ri_user_time = stat.field[UTIME] * scale;
  usage->ri_system_time = stat.field[STIME] * scale;
  usage->ri_child_user_time = stat.field[CUTIME] * scale;
  usage->ri_child_system_time = stat.field[CSTIME] * scale;
  long long compressed = pid == compressed_pid ? compressed_bytes : 0;
  usage->ri_resident_size = status(pid, "VmRSS:") * 1024;
  usage->ri_phys_footprint = status(pid, "RssAnon:") * 1024 + compressed;
  usage->ri_lifetime_max_phys_footprint = status(pid, "VmHWM:") * 1024 + compressed;
  return 0;
}

struct statfs {
  uint32_t f_bsize;
  int32_t f_iosize;
  uint64_t f_blocks, f_bfree, f_bavail, f_files, f_ffree;
  int32_t f_fsid[2];
  uint32_t f_owner, f_type, f_flags, f_fssubtype;
  char f_fstypename[16], f_mntonname[1024], f_mntfromname[1024];
  uint32_t f_flags_ext, f_reserved[7];
};

_Static_assert(sizeof(struct statfs) == 2168, "sizeof(struct statfs)");

/* Every path that exists is on a disk of 14 TiB, of which 9 are free and 8 may be used. */
int statfs(const char *path, struct statfs *disk) {
  if (access(path, F_OK)) return -1;
  memset(disk, WRONG, sizeof *disk);
  disk->f_bsize = 1024;
  disk->f_blocks = 14LL << 30, disk->f_bfree = 9LL << 30, disk->f_bavail = 8LL << 30;
  disk->f_files = 1000, disk->f_ffree = 900;
  return 0;
}

/* Apple silicon's ticks are 125/3 ns. Rosetta says 1/1 to the program that it translates. */
int mach_timebase_info(uint32_t ratio[2]) {
  ratio[0] = translated ? 1 : 125;
  ratio[1] = translated ? 1 : 3;
  return 0;
}

static int answer(int64_t value, size_t width, void *buffer, size_t *size) {
  if (*size < width) return -1;
  memcpy(buffer, &value, *size = width);
  return 0;
}

int sysctlbyname(const char *name, void *buffer, size_t *size, void *new_value, size_t new_size) {
  int64_t total = memory_size ? memory_size : find("/proc/meminfo", "MemTotal:") * 1024;
  if (!strcmp(name, "hw.memsize")) return answer(total, 8, buffer, size);
  if (!strcmp(name, "kern.memorystatus_vm_pressure_level")) return answer(pressure_level, 4, buffer, size);
  if (!strcmp(name, "sysctl.proc_translated") && translated) return answer(1, 4, buffer, size);
  return -1;
}
