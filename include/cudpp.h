/* CUDPP's library handle and status codes, as libjcuhash provides them. Link with -ljcuhash.
 *
 * The variable JCUHASH_DEVICE chooses the device: auto (the default), cpu, cuda, cuda:N or cuda:GPU-<uuid>.
 * JCUHASH_LOG=info writes the cause of each failure to standard error.
 * Any thread may use any handle. A call that is refused for its arguments changes nothing. */

#ifndef JCUHASH_CUDPP_H
#define JCUHASH_CUDPP_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum CUDPPResult {
  CUDPP_SUCCESS = 0,
  CUDPP_ERROR_INVALID_HANDLE = 1,         /* unused, destroyed or of the other kind */
  CUDPP_ERROR_ILLEGAL_CONFIGURATION = 2,  /* a setting, a count or a pointer is refused */
  CUDPP_ERROR_INVALID_PLAN = 3,           /* no hash function returns it */
  CUDPP_ERROR_INSUFFICIENT_RESOURCES = 4, /* out of memory */
  CUDPP_ERROR_UNKNOWN = 9999              /* the device is absent or has failed */
} CUDPPResult;

/* Names a library instance or a table. It is checked at each use, and is not an address. */
typedef size_t CUDPPHandle;

/* A value that no handle has. */
#define CUDPP_INVALID_HANDLE 0xC0DABAD1

/* Creates a library instance. On a GPU it works in the calling thread's current context, else in the primary one,
 * on the legacy default stream. */
CUDPPResult cudppCreate(CUDPPHandle* theCudpp);

/* Destroys a library instance. Its tables live on. */
CUDPPResult cudppDestroy(CUDPPHandle theCudpp);

#ifdef __cplusplus
}
#endif

#endif
