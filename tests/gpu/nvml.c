/* A stand-in for libnvidia-ml.so.1, for the real nvidia-ml-py to load.
 *
 * Every call reads its answer from the file that NVML_STATE names, with one fact on a line:
 *
 *     count 2
 *     0.used 1048576
 *     0.compute 812:1048576 813:-1    PIDs and their bytes
 *     0.slices 2                      in MIG mode; its slices are then the devices 100 and 101
 *     0.GetUtilizationRates 3     that call fails with this NVML error; -1 hangs until it is changed
 *
 * Each opening and closing of the driver adds a line to the file that NVML_LOG names.
 *
 * With OLD_DRIVER defined, the functions that later drivers added are left out.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef unsigned long long u64;
typedef intptr_t Device; /* The device's number plus one, since a null handle is invalid. */
enum { SUCCESS = 0, NOT_SUPPORTED = 3, NOT_FOUND = 6, TOO_SMALL = 7, HANG = -1, DRIVER = 0 };

static int text(Device device, const char *name, char *value, size_t size) {
  char key[96], line[4096];
  int length = device ? sprintf(key, "%d.%s ", (int)device - 1, name) : sprintf(key, "%s ", name);
  int found = 0;
  FILE *file = fopen(getenv("NVML_STATE"), "r");
  while (file && !found && fgets(line, sizeof line, file)) {
    if (strncmp(line, key, length) == 0) {
      line[strcspn(line, "\n")] = 0;
      snprintf(value, size, "%s", line + length);
      found = 1;
    }
  }
  if (file) fclose(file);
  return found;
}

static long long number(Device device, const char *name) {
  char value[32];
  return text(device, name, value, sizeof value) ? atoll(value) : 0;
}

static int outcome(Device device, const char *call) {
  while (number(device, call) == HANG) usleep(50000);
  return number(device, call) ? number(device, call) : number(device, "all");
}

#define UNLESS_FAILING(device, call) \
  for (int error = outcome(device, call); error;) return error

static int logged(const char *call) {
  FILE *log = fopen(getenv("NVML_LOG"), "a");
  fprintf(log, "%s\n", call);
  fclose(log);
  return outcome(DRIVER, call);
}

int nvmlInitWithFlags(unsigned flags) { return logged("Init"); }
int nvmlShutdown(void) { return logged("Shutdown"); }
const char *nvmlErrorString(int error) { return "Stand-in error"; }

int nvmlDeviceGetCount_v2(unsigned *count) {
  UNLESS_FAILING(DRIVER, "GetCount");
  *count = number(DRIVER, "count");
  return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device *device) {
  UNLESS_FAILING(index + 1, "GetHandleByIndex");
  *device = index + 1;
  return SUCCESS;
}

int nvmlDeviceGetName(Device device, char *name, unsigned size) {
  UNLESS_FAILING(device, "GetName");
  return text(device, "name", name, size) ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetUUID(Device device, char *uuid, unsigned size) {
  UNLESS_FAILING(device, "GetUUID");
  return text(device, "uuid", uuid, size) ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetUtilizationRates(Device device, unsigned rates[2]) {
  UNLESS_FAILING(device, "GetUtilizationRates");
  rates[0] = number(device, "utilization");
  rates[1] = 7; /* How busy the memory bus is, which nobody should take for occupancy. */
  return SUCCESS;
}

typedef struct { u64 total, free, used; } Memory;

int nvmlDeviceGetMemoryInfo(Device device, Memory *memory) {
  UNLESS_FAILING(device, "GetMemoryInfo");
  memory->total = number(device, "total");
  memory->used = number(device, "used") + number(device, "reserved");
  memory->free = memory->total - memory->used;
  return SUCCESS;
}

static int figure(Device device, const char *name, unsigned *value) {
  char found[32];
  UNLESS_FAILING(device, "all");
  if (!text(device, name, found, sizeof found)) return NOT_SUPPORTED;
  *value = atoi(found);
  return SUCCESS;
}

int nvmlDeviceGetPowerUsage(Device d, unsigned *value) { return figure(d, "milliwatts", value); }
int nvmlDeviceGetEnforcedPowerLimit(Device d, unsigned *value) { return figure(d, "cap", value); }
int nvmlDeviceGetGpuInstanceId(Device d, unsigned *value) { return figure(d, "instance", value); }
int nvmlDeviceGetComputeInstanceId(Device d, unsigned *value) { return *value = SUCCESS; }
int nvmlDeviceGetMaxMigDeviceCount(Device d, unsigned *count) { return *count = 7, SUCCESS; }

int nvmlDeviceGetMigMode(Device device, unsigned *current, unsigned *pending) {
  int error = figure(device, "slices", current);
  *pending = *current = *current > 0;
  return error;
}

int nvmlDeviceGetMigDeviceHandleByIndex(Device device, unsigned index, Device *slice) {
  *slice = device * 100 + index + 1;
  return index < number(device, "slices") ? SUCCESS : NOT_FOUND;
}

typedef struct { unsigned pid; u64 used; unsigned instance, compute_instance; } Process;

static int processes(Device device, const char *kind, unsigned *count, Process *list) {
  char line[4096] = "", *rest = line;
  unsigned room = *count;
  int length;
  Process process = {0};
  UNLESS_FAILING(device, "GetProcesses");
  text(device, kind, line, sizeof line);
  for (*count = 0; sscanf(rest, "%u:%llu%n", &process.pid, &process.used, &length) == 2; ++*count) {
    if (*count < room) list[*count] = process;
    rest += length;
  }
  return *count > room ? TOO_SMALL : SUCCESS;
}

#define PROCESS_LISTS(version) \
  int nvmlDeviceGetComputeRunningProcesses_##version(Device d, unsigned *n, Process *list) { \
    return processes(d, "compute", n, list); \
  } \
  int nvmlDeviceGetGraphicsRunningProcesses_##version(Device d, unsigned *n, Process *list) { \
    return processes(d, "graphics", n, list); \
  } \
  int nvmlDeviceGetMPSComputeRunningProcesses_##version(Device d, unsigned *n, Process *list) { \
    return processes(d, "mps", n, list); \
  }

#ifdef OLD_DRIVER
PROCESS_LISTS(v2)

int nvmlDeviceGetTemperature(Device d, int sensor, unsigned *value) {
  return figure(d, "temperature", value);
}
#else
PROCESS_LISTS(v3)

int nvmlDeviceGetTemperatureV(Device d, unsigned reply[3]) {
  return figure(d, "temperature", &reply[2]);
}

typedef struct { unsigned version; u64 total, reserved, free, used; } Memory2;

int nvmlDeviceGetMemoryInfo_v2(Device device, Memory2 *memory) {
  UNLESS_FAILING(device, "GetMemoryInfo");
  memory->total = number(device, "total");
  memory->reserved = number(device, "reserved");
  memory->used = number(device, "used");
  memory->free = memory->total - memory->used - memory->reserved;
  return SUCCESS;
}
#endif
