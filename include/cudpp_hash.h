/* CUDPP's hash tables, as libjcuhash provides them. Keys and values are unsigned ints, and every key is legal.
 *
 * On a GPU, arrays are device, managed or pinned memory, and their ranges are checked with the driver. On the CPU they
 * are host memory, checked only for null and alignment. */

#ifndef JCUHASH_CUDPP_HASH_H
#define JCUHASH_CUDPP_HASH_H

#include "cudpp.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum CUDPPHashTableType {
  CUDPP_BASIC_HASH_TABLE = 0,      /* one value for each key; of a repeated key, the last */
  CUDPP_COMPACTING_HASH_TABLE = 1, /* an id for each distinct key, dense from 0, in no promised order */
  CUDPP_MULTIVALUE_HASH_TABLE = 2, /* every value of each key, in input order */
  CUDPP_INVALID_HASH_TABLE = 3
} CUDPPHashTableType;

typedef struct CUDPPHashTableConfig {
  CUDPPHashTableType type;
  unsigned int kInputSize; /* the expected number of keys; a larger insert makes the table grow */
  float space_usage;       /* slots per key: 1.02f or more */
} CUDPPHashTableConfig;

/* What a basic or a compacting table gives for an absent key: 0xFFFFFFFF. */
extern const unsigned int CUDPP_HASH_KEY_NOT_FOUND;

/* Creates an empty table. */
CUDPPResult cudppHashTable(CUDPPHandle cudppHandle, CUDPPHandle* plan, const CUDPPHashTableConfig* config);

/* Destroys a table. The table's own library handle is accepted even after cudppDestroy. */
CUDPPResult cudppDestroyHashTable(CUDPPHandle cudppHandle, CUDPPHandle plan);

/* Replaces the table's contents with num keys and their values, and waits until that is done. A compacting table
 * ignores d_vals. An insert that runs out of memory leaves the old contents, so a repeated insert needs memory for the
 * old and the new contents at once. */
CUDPPResult cudppHashInsert(CUDPPHandle plan, const void* d_keys, const void* d_vals, size_t num);

/* Looks up num keys. On a GPU it may return before it is done.
 *
 * For each key, a basic table writes the value and a compacting table the id, or else CUDPP_HASH_KEY_NOT_FOUND; d_vals
 * may be d_keys itself, but must not otherwise overlap it. A multivalue table writes two unsigned ints, the offset and
 * the count of the key's run in the array of all values, or (0, 0); d_vals must not overlap d_keys. */
CUDPPResult cudppHashRetrieve(CUDPPHandle plan, const void* d_keys, void* d_vals, size_t num);

/* Counts the values in a multivalue table. */
CUDPPResult cudppMultivalueHashGetValuesSize(CUDPPHandle plan, unsigned int* size);

/* Finds a multivalue table's array of all values, whose runs are in ascending key order. It is null for an empty table.
 * It is the table's own memory, valid until the next insert or the table's end: do not free it. */
CUDPPResult cudppMultivalueHashGetAllValues(CUDPPHandle plan, unsigned int** d_vals);

#ifdef __cplusplus
}
#endif

#endif
