/** Pointers, and the other types that JCuda's libraries share. */
@NullMarked
package jcuda;

import org.jspecify.annotations.NullMarked;
