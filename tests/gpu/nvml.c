/* A stand-in for libnvidia-ml.so.1, for the real nvidia-ml-py to load.
 *
 * Every call reads its answer from the file that NVML_STATE names, with one fact on a line:
 *
 *     count 2
 *     0.used 1048576
 *     0.GetUtilizationRates 3     that call fails with this NVML error; -1 hangs until it is changed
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
enum { SUCCESS = 0, NOT_SUPPORTED = 3, HANG = -1, DRIVER = 0 };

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

int nvmlInitWithFlags(unsigned flags) { return outcome(DRIVER, "Init"); }
int nvmlShutdown(void) { return outcome(DRIVER, "Shutdown"); }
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

#ifndef OLD_DRIVER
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
