// Stands in for the bcryptprimitives.dll that Wine 8 lacks. Rust's standard library takes its random bytes from there.
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE* bytes, SIZE_T count) { return RtlGenRandom(bytes, (ULONG)count); }
