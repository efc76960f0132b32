/* Looks up three keys in a table of two. Its arrays are host memory, so run it with JCUHASH_DEVICE=cpu; on a GPU they
 * would come from cudaMalloc. */

#include <cudpp_hash.h>
#include <stdio.h>

int main(void) {
  const unsigned keys[] = {4, 9}, values[] = {2, 3}, queries[] = {9, 5, 4};
  const CUDPPHashTableConfig config = {CUDPP_BASIC_HASH_TABLE, 2, 1.25f};
  unsigned answers[3];
  CUDPPHandle library, table;

  if (cudppCreate(&library) || cudppHashTable(library, &table, &config) || cudppHashInsert(table, keys, values, 2) ||
      cudppHashRetrieve(table, queries, answers, 3) || cudppDestroyHashTable(library, table) || cudppDestroy(library)) {
    fputs("A call failed. JCUHASH_LOG=info shows why.\n", stderr);
    return 1;
  }
  const int passed = answers[0] == 3 && answers[1] == CUDPP_HASH_KEY_NOT_FOUND && answers[2] == 2;
  puts(passed ? "PASSED" : "FAILED");
  return !passed;
}
