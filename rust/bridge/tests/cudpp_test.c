/* Tests the C functions through their headers: on the GPU if JCUHASH_DEVICE is cuda or cuda:N, else on the CPU. */

#define _POSIX_C_SOURCE 200809L

#include <cudpp_hash.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == CUDPP_SUCCESS)
#define ILLEGAL(call) CHECK((call) == CUDPP_ERROR_ILLEGAL_CONFIGURATION)
#define INVALID_HANDLE(call) CHECK((call) == CUDPP_ERROR_INVALID_HANDLE)

enum { ROWS = 10000, DISTINCT_KEYS = 100, REPEATS = ROWS / DISTINCT_KEYS };

static void check(int holds, const char* text, int line) {
  if (!holds) {
    fprintf(stderr, "FAILED: %s:%d: %s\n", __FILE__, line, text);
    exit(EXIT_FAILURE);
  }
}

/* The driver is loaded at run time, so that the test builds without the CUDA toolkit. */
static struct {
  int (*allocate_managed)(void**, size_t, unsigned);
  int (*copy)(void*, const void*, size_t);
  int (*synchronize)(void);
} gpu;

static void use_gpu(int ordinal) {
  int (*init)(unsigned), (*retain)(void**, int), (*set_current)(void*);
  void *context, *driver = dlopen("libcuda.so.1", RTLD_NOW);
  CHECK(driver != NULL);
  *(void**)&init = dlsym(driver, "cuInit");
  *(void**)&retain = dlsym(driver, "cuDevicePrimaryCtxRetain");
  *(void**)&set_current = dlsym(driver, "cuCtxSetCurrent");
  *(void**)&gpu.allocate_managed = dlsym(driver, "cuMemAllocManaged");
  *(void**)&gpu.copy = dlsym(driver, "cuMemcpy");
  *(void**)&gpu.synchronize = dlsym(driver, "cuCtxSynchronize");
  CHECK(init(0) == 0 && retain(&context, ordinal) == 0 && set_current(context) == 0);
}

/* Room for two words a row, which both the host and the device can use. It lasts until the program ends. */
static unsigned* new_array(void) {
  const unsigned attach_global = 1;
  void* array = NULL;
  if (gpu.allocate_managed) {
    CHECK(gpu.allocate_managed(&array, 2 * ROWS * sizeof(unsigned), attach_global) == 0);
  } else {
    CHECK((array = calloc(2 * ROWS, sizeof(unsigned))) != NULL);
  }
  return array;
}

static void retrieve_and_wait(CUDPPHandle table, const unsigned* keys, unsigned* out) {
  OK(cudppHashRetrieve(table, keys, out, ROWS));
  CHECK(!gpu.synchronize || gpu.synchronize() == 0);
}

/* Copies a word for each row out of the device's memory. */
static const unsigned* download(const unsigned* source) {
  unsigned* array = new_array();
  if (gpu.copy) {
    CHECK(gpu.copy(array, source, ROWS * sizeof(unsigned)) == 0 && gpu.synchronize() == 0);
  } else {
    memcpy(array, source, ROWS * sizeof(unsigned));
  }
  return array;
}

static CUDPPHandle new_table(CUDPPHandle library, CUDPPHashTableType type) {
  const CUDPPHashTableConfig config = {type, ROWS, 1.25f};
  CUDPPHandle table;
  OK(cudppHashTable(library, &table, &config));
  return table;
}

static void finds_what_was_inserted(CUDPPHandle library) {
  CUDPPHandle table = new_table(library, CUDPP_BASIC_HASH_TABLE);
  unsigned *keys = new_array(), *values = new_array(), *out = new_array();
  for (unsigned row = 0; row < ROWS; row++) {
    keys[row] = 0xFFFFFFFFu - row * 2048;
    values[row] = row;
  }
  OK(cudppHashInsert(table, keys, values, ROWS / 2));
  retrieve_and_wait(table, keys, out);
  CHECK(CUDPP_HASH_KEY_NOT_FOUND == 0xFFFFFFFFu);
  for (unsigned row = 0; row < ROWS; row++) {
    CHECK(out[row] == (row < ROWS / 2 ? row : CUDPP_HASH_KEY_NOT_FOUND));
  }
  OK(cudppHashInsert(table, NULL, NULL, 0));
  retrieve_and_wait(table, keys, keys);
  CHECK(keys[0] == CUDPP_HASH_KEY_NOT_FOUND && keys[1] == CUDPP_HASH_KEY_NOT_FOUND);
  OK(cudppDestroyHashTable(library, table));
}

/* Each key comes once in every DISTINCT_KEYS rows, in descending order from the key of all ones. */
static unsigned* repeated_keys(void) {
  unsigned* keys = new_array();
  for (unsigned row = 0; row < ROWS; row++) {
    keys[row] = 0xFFFFFFFFu - row % DISTINCT_KEYS * 40000000u;
  }
  return keys;
}

static void compacts_keys(CUDPPHandle library) {
  CUDPPHandle table = new_table(library, CUDPP_COMPACTING_HASH_TABLE);
  unsigned *keys = repeated_keys(), *out = new_array(), uses[DISTINCT_KEYS] = {0}, *all_values = keys, size = 7;
  OK(cudppHashInsert(table, keys, NULL, ROWS));
  ILLEGAL(cudppHashInsert(table, NULL, NULL, 1));
  ILLEGAL(cudppMultivalueHashGetValuesSize(table, &size));
  ILLEGAL(cudppMultivalueHashGetAllValues(table, &all_values));
  CHECK(size == 7 && all_values == keys);
  retrieve_and_wait(table, keys, out);
  for (unsigned row = 0; row < ROWS; row++) {
    CHECK(out[row] < DISTINCT_KEYS && out[row] == out[row % DISTINCT_KEYS] && ++uses[out[row]] <= REPEATS);
  }
  keys[0] = 1;
  retrieve_and_wait(table, keys, keys);
  CHECK(keys[0] == CUDPP_HASH_KEY_NOT_FOUND && keys[1] == out[1]);
  OK(cudppDestroyHashTable(library, table));
}

static void keeps_all_values(CUDPPHandle library) {
  CUDPPHandle table = new_table(library, CUDPP_MULTIVALUE_HASH_TABLE);
  unsigned *keys = repeated_keys(), *values = new_array(), *out = new_array(), *all_values, size;
  for (unsigned row = 0; row < ROWS; row++) {
    values[row] = ~row;
  }
  OK(cudppHashInsert(table, keys, values, ROWS));
  OK(cudppMultivalueHashGetValuesSize(table, &size));
  OK(cudppMultivalueHashGetAllValues(table, &all_values));
  CHECK(size == ROWS);

  ILLEGAL(cudppHashInsert(table, keys, NULL, 1));
  ILLEGAL(cudppHashInsert(table, keys, values, (size_t)1 << 31));
  ILLEGAL(cudppHashRetrieve(table, keys, keys, 1));
  ILLEGAL(cudppHashRetrieve(table, keys + 2, keys, 2));
  ILLEGAL(cudppMultivalueHashGetValuesSize(table, NULL));
  ILLEGAL(cudppMultivalueHashGetAllValues(table, NULL));

  retrieve_and_wait(table, keys, out);
  const unsigned* runs = download(all_values);
  for (unsigned row = 0; row < ROWS; row++) {
    const unsigned offset = out[2 * row], count = out[2 * row + 1];
    CHECK(offset == (DISTINCT_KEYS - 1 - row % DISTINCT_KEYS) * REPEATS && count == REPEATS);
    CHECK(runs[offset + row / DISTINCT_KEYS] == values[row]);
  }

  OK(cudppHashInsert(table, NULL, NULL, 0));
  OK(cudppMultivalueHashGetValuesSize(table, &size));
  OK(cudppMultivalueHashGetAllValues(table, &all_values));
  retrieve_and_wait(table, keys, out);
  CHECK(size == 0 && all_values == NULL && out[0] == 0 && out[1] == 0);
  OK(cudppDestroyHashTable(library, table));
}

static void refuses_bad_configurations(CUDPPHandle library) {
  const CUDPPHashTableConfig good = {CUDPP_BASIC_HASH_TABLE, 1, 2.0f};
  const CUDPPHashTableConfig huge = {CUDPP_BASIC_HASH_TABLE, 2000000000, 1000.0f};
  const CUDPPHashTableConfig bad[] = {{CUDPP_INVALID_HASH_TABLE, 1, 2.0f},
                                      {(CUDPPHashTableType)-1, 1, 2.0f},
                                      {CUDPP_BASIC_HASH_TABLE, 1, 1.0f},
                                      {CUDPP_BASIC_HASH_TABLE, 1, NAN}};
  CUDPPHandle table = CUDPP_INVALID_HANDLE;
  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
    ILLEGAL(cudppHashTable(library, &table, &bad[i]));
  }
  ILLEGAL(cudppHashTable(library, &table, NULL));
  ILLEGAL(cudppHashTable(library, NULL, &good));
  ILLEGAL(cudppCreate(NULL));
  CHECK(cudppHashTable(library, &table, &huge) == CUDPP_ERROR_INSUFFICIENT_RESOURCES);
  CHECK(table == CUDPP_INVALID_HANDLE);
}

static void refuses_bad_arguments(CUDPPHandle library) {
  CUDPPHandle table = new_table(library, CUDPP_BASIC_HASH_TABLE);
  unsigned *array = new_array(), *all_values = array, size = 7;
  ILLEGAL(cudppHashInsert(table, NULL, array, 1));
  ILLEGAL(cudppHashInsert(table, array, NULL, 1));
  ILLEGAL(cudppHashInsert(table, (char*)array + 1, array, 1));
  ILLEGAL(cudppHashInsert(table, array, array, (size_t)-1));
  ILLEGAL(cudppHashRetrieve(table, array, NULL, 1));
  ILLEGAL(cudppHashRetrieve(table, array, array + 1, 2));
  ILLEGAL(cudppMultivalueHashGetValuesSize(table, &size));
  ILLEGAL(cudppMultivalueHashGetAllValues(table, &all_values));
  CHECK(size == 7 && all_values == array);
  OK(cudppDestroyHashTable(library, table));
}

/* Destroys the library. */
static void refuses_bad_handles(CUDPPHandle library) {
  CUDPPHandle table = new_table(library, CUDPP_BASIC_HASH_TABLE);
  INVALID_HANDLE(cudppHashInsert(0, NULL, NULL, 0));
  INVALID_HANDLE(cudppHashInsert(CUDPP_INVALID_HANDLE, NULL, NULL, 0));
  INVALID_HANDLE(cudppHashInsert(library, NULL, NULL, 0));
  INVALID_HANDLE(cudppDestroy(table));
  OK(cudppDestroy(library));
  INVALID_HANDLE(cudppDestroy(library));
  OK(cudppHashInsert(table, NULL, NULL, 0));
  OK(cudppDestroyHashTable(library, table));
  INVALID_HANDLE(cudppHashRetrieve(table, NULL, NULL, 0));
}

int main(void) {
  const char* device = getenv("JCUHASH_DEVICE");
  if (device && strncasecmp(device, "cuda", 4) == 0) {
    use_gpu(device[4] == ':' ? atoi(device + 5) : 0);
  } else {
    setenv("JCUHASH_DEVICE", "cpu", 1);
  }
  CUDPPHandle library;
  OK(cudppCreate(&library));
  finds_what_was_inserted(library);
  compacts_keys(library);
  keeps_all_values(library);
  refuses_bad_configurations(library);
  refuses_bad_arguments(library);
  refuses_bad_handles(library);
  printf("C test passed on the %s\n", gpu.synchronize ? "GPU" : "CPU");
  return EXIT_SUCCESS;
}
