// A mock of the NVIDIA driver and of NVML, for machines that the tests cannot have. Its device memory is host memory,
// and its kernels do nothing. With -DSTUB it is a toolkit's stub instead.
//
// MOCK_GPUS has a letter for each GPU, in CUDA's order: w works, b is busy, f is busy at first and then free, o is too
// old for the kernels, and m is a MIG instance. GPU n has the UUID of 16 bytes 0xa0 + n, and as an instance 0xb0 + n.
// nvidia-smi lists them backwards, and then one more that CUDA does not see.
// With MOCK_WSL set, registered host memory has another address on the device.
#ifdef STUB
int cuInit() { return 34; }
int cuDriverGetVersion() { return 34; }
#else

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned long u64;
enum { OK, INVALID_VALUE, BUSY = 46, NO_BINARY = 209, NOT_FOUND = 500, DESTROYED = 709, RUINED = 901, IMPLICIT = 906 };
#define DOES_NOTHING(function) int function() { return OK; }
#define ANSWERS(function, Type, value) int function(Type* out) { return *out = (Type)(value), OK; }

ANSWERS(cuDriverGetVersion, int, 12040)
DOES_NOTHING(cuInit)
int cuGetErrorName(int code, const char** name) { return *name = code == BUSY ? "MOCK_BUSY" : "MOCK_ERROR", OK; }
int cuGetErrorString(int code, const char** words) { return cuGetErrorName(code, words); }

// Devices

static int gpus(void) { return strlen(getenv("MOCK_GPUS")); }
static char kind(int gpu) { return getenv("MOCK_GPUS")[gpu]; }

ANSWERS(cuDeviceGetCount, int, gpus())
ANSWERS(cuDeviceTotalMem_v2, u64, 1ul << 32)
ANSWERS(cuDeviceGetAttribute, int, 1024)
int cuDeviceGet(int* gpu, int ordinal) { return *gpu = ordinal, OK; }
int cuDeviceGetName(char* name, int length, int gpu) { return snprintf(name, length, "Mock %d", gpu), OK; }
int cuDeviceGetUuid(char* uuid, int gpu) { return memset(uuid, 0xa0 + gpu, 16), OK; }
int cuDeviceGetUuid_v2(char* uuid, int gpu) { return memset(uuid, (kind(gpu) == 'm' ? 0xb0 : 0xa0) + gpu, 16), OK; }

int nvmlInit_v2() { return getenv("MOCK_NO_NVML") ? 9 : OK; }
int nvmlDeviceGetHandleByIndex_v2(int index, u64* gpu) {
  *gpu = index < gpus() ? gpus() - 1 - index : index;
  return index <= gpus() ? OK : 2;
}
int nvmlDeviceGetUUID(u64 gpu, char* text) {
  strcpy(text, "GPU-axaxaxax-axax-axax-axax-axaxaxaxaxax");
  for (char* digit; (digit = strchr(text, 'x'));) *digit = '0' + gpu;
  return OK;
}

// Contexts: only the primary ones. Each lives while it has an id.

typedef struct { u64 id; int references, attempts; } Context;
static Context contexts[8];
static __thread Context* stack[16];
static __thread int depth;

int cuDevicePrimaryCtxRetain(Context** out, int gpu) {
  static u64 last_id;
  Context* context = *out = &contexts[gpu];
  if (kind(gpu) == 'b' || (kind(gpu) == 'f' && !context->attempts++)) return BUSY;
  if (!context->id) context->id = ++last_id;
  return context->references++, OK;
}
int cuDevicePrimaryCtxReset_v2(int gpu) { return contexts[gpu].id = 0, OK; }
int cuDevicePrimaryCtxRelease_v2(int gpu) {
  if (--contexts[gpu].references) return OK;
  fprintf(stderr, "the context of GPU %d is released\n", gpu);
  return cuDevicePrimaryCtxReset_v2(gpu);
}
int cuDevicePrimaryCtxGetState(int gpu, int* flags, int* active) { return *flags = 0, *active = !!contexts[gpu].id, OK; }
ANSWERS(cuCtxGetCurrent, Context*, stack[depth])
ANSWERS(cuCtxGetDevice, int, stack[depth] - contexts)
int cuCtxSetCurrent(Context* context) { return stack[depth] = context, OK; }
int cuCtxPushCurrent_v2(Context* context) { return stack[++depth] = context, OK; }
int cuCtxPopCurrent_v2(Context** context) { return *context = stack[depth--], OK; }
int cuCtxGetId(Context* context, u64* id) { return (*id = context->id) ? OK : DESTROYED; }

// Streams, one of which may be captured

typedef struct { u64 non_blocking; } Stream;
static Stream* captured;
static int capture_ruined, captured_nodes;
static __thread int capture_mode;

static int is_blocked(Stream* stream) { return !stream && captured && !captured->non_blocking; }
static int enqueue(Stream* stream) {
  if (is_blocked(stream)) return capture_ruined = 1, IMPLICIT;
  return captured_nodes += captured && stream == captured, OK;
}
// Allocating and waiting ruin a capture, unless the thread's mode is relaxed.
static int unsafe_in_capture(void) { return captured && capture_mode != 2 ? capture_ruined = 1, RUINED : OK; }

int cuStreamCreate(Stream** stream, unsigned flags) { return (*stream = malloc(sizeof(Stream)))->non_blocking = flags, OK; }
int cuStreamGetCtx(Stream* stream, Context** context) { return (void)stream, cuCtxGetCurrent(context); }
int cuStreamBeginCapture_v2(Stream* stream) { return captured = stream, capture_ruined = captured_nodes = 0, OK; }
int cuStreamEndCapture(Stream* stream, void** graph) { return *graph = stream, captured = NULL, capture_ruined ? RUINED : OK; }
int cuGraphGetNodes(void* graph, void* nodes, u64* count) { return (void)graph, (void)nodes, *count = captured_nodes, OK; }
int cuStreamIsCapturing(Stream* stream, int* is) { return *is = stream && stream == captured, is_blocked(stream) ? IMPLICIT : OK; }
int cuThreadExchangeStreamCaptureMode(int* mode) {
  int old = capture_mode;
  return capture_mode = *mode, *mode = old, OK;
}
int cuStreamSynchronize(Stream* stream) {
  if (captured && stream == captured) return capture_ruined = 1, RUINED;
  return enqueue(stream) ?: unsafe_in_capture();
}
int cuEventRecord(void* event, Stream* stream) { return (void)event, enqueue(stream); }
int cuEventSynchronize() { return unsafe_in_capture(); }
ANSWERS(cuEventCreate, u64, 8)
DOES_NOTHING(cuEventDestroy_v2) DOES_NOTHING(cuStreamWaitEvent) DOES_NOTHING(cuStreamDestroy_v2)
DOES_NOTHING(cuCtxSynchronize) DOES_NOTHING(cuGraphDestroy)

// Kernels

int cuModuleLoadData(u64* module) { return *module = 8, kind(stack[depth] - contexts) == 'o' ? NO_BINARY : OK; }
ANSWERS(cuModuleGetFunction, u64, 8)
ANSWERS(cuFuncGetAttribute, int, 256)
DOES_NOTHING(cuModuleUnload) DOES_NOTHING(cuLaunchKernel)

// Memory. A mapping lies within a reserved range, and every other kind stands alone.

enum { DEVICE = 1, PINNED = 2, RESERVED = 4, MAPPING = 8, USABLE = DEVICE | PINNED | MAPPING };
typedef struct { u64 start, bytes, on_device, rights; int kind; } Region;
static Region regions[4096];
static _Atomic int region_count;

static int add(u64 start, u64 bytes, int kind, u64 shift, u64 rights) {
  regions[region_count++] = (Region){start, bytes, start + shift, rights, kind};
  return OK;
}
static int allocate(u64* start, u64 bytes, int kind) {
  *start = ((u64)calloc(bytes + 256, 1) + 255) / 256 * 256;
  return unsafe_in_capture() ?: add(*start, bytes, kind, 0, 3);
}
static Region* find(u64 address, int kinds) {
  for (Region* region = regions; region < regions + region_count; region++)
    if (region->kind & kinds && (address - region->start < region->bytes || address - region->on_device < region->bytes))
      return region;
  return NULL;
}
static int forget(u64 start) {
  Region* region = find(start, USABLE);
  return region ? region->kind = 0, unsafe_in_capture() : INVALID_VALUE;
}
static char* on_host(u64 address) {
  Region* region = find(address, USABLE);
  return (char*)(region && address >= region->on_device ? address - region->on_device + region->start : address);
}

int cuMemGetInfo_v2(u64* free, u64* total) { return *free = *total = 1ul << 32, OK; }
int cuMemAlloc_v2(u64* start, u64 bytes) { return allocate(start, bytes, DEVICE); }
int cuMemHostAlloc(u64* start, u64 bytes) { return allocate(start, bytes, PINNED); }
int cuMemHostRegister_v2(u64 start, u64 bytes) { return add(start, bytes, PINNED, getenv("MOCK_WSL") ? 1ul << 50 : 0, 3); }
int cuMemFree_v2(u64 start) { return forget(start); }
int cuMemFreeHost(u64 start) { return forget(start); }
int cuMemHostUnregister(u64 start) { return forget(start); }

ANSWERS(cuMemGetAllocationGranularity, u64, 1 << 16)
ANSWERS(cuMemCreate, u64, 8)
DOES_NOTHING(cuMemRelease)
int cuMemAddressReserve(u64* start, u64 bytes) { return allocate(start, bytes, RESERVED); }
int cuMemMap(u64 start, u64 bytes) { return add(start, bytes, MAPPING, 0, 0); }
int cuMemSetAccess(u64 start, u64 bytes, int* wanted) { return (void)bytes, find(start, MAPPING)->rights = wanted[2], OK; }
int cuMemGetAccess(u64* rights, void* gpu, u64 at) { return (void)gpu, *rights = find(at, MAPPING)->rights, OK; }
int cuMemRetainAllocationHandle(u64* handle, u64 at) { return *handle = 8, find(at, MAPPING) ? OK : INVALID_VALUE; }
int cuMemGetAddressRange_v2(u64* start, u64* bytes, u64 at) {
  Region* region = find(at, DEVICE | MAPPING);
  return region ? *start = region->start, *bytes = region->bytes, OK : NOT_FOUND;
}
int cuPointerGetAttribute(u64* value, int which, u64 at) {
  Region *range = find(at, DEVICE | PINNED | RESERVED), *usable = find(at, USABLE);
  if (!range) return INVALID_VALUE;
  switch (which) {
    case 3: return *value = (u64)on_host(at) - range->start + range->on_device, OK;  // DEVICE_POINTER
    case 4: return *value = (u64)on_host(at), OK;                                    // HOST_POINTER
    case 11: return *value = range->on_device, OK;                                   // RANGE_START_ADDR
    case 12: return *value = range->bytes, OK;                                       // RANGE_SIZE
    case 13: return *value = !!usable, OK;                                           // MAPPED
    case 16: return *value = usable ? usable->rights : 0, OK;                        // ACCESS_FLAGS
    default: return INVALID_VALUE;
  }
}

int cuMemcpy(u64 to, u64 from, u64 bytes) { return memmove(on_host(to), on_host(from), bytes), OK; }
int cuMemcpyAsync(u64 to, u64 from, u64 bytes, Stream* stream) { return enqueue(stream) ?: cuMemcpy(to, from, bytes); }

// A fill is the device's work, and so needs the device's address, as a kernel does.
static int fill(u64 to, unsigned value, u64 width, u64 length, Stream* stream) {
  Region* region = find(to, USABLE);
  if (!region || to < region->on_device) return INVALID_VALUE;
  char* memory = on_host(to);
  for (u64 at = 0; at < length; at++) memcpy(memory + at * width, &value, width);
  return enqueue(stream);
}
int cuMemsetD8_v2(u64 to, unsigned value, u64 length) { return fill(to, value, 1, length, NULL); }
int cuMemsetD8Async(u64 to, unsigned value, u64 length, Stream* stream) { return fill(to, value, 1, length, stream); }
int cuMemsetD32Async(u64 to, unsigned value, u64 length, Stream* stream) { return fill(to, value, 4, length, stream); }
#endif
