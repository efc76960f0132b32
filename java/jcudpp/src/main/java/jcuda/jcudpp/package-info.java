/** CUDPP's hash tables, with JCudpp's names. Start at {@link jcuda.jcudpp.JCudpp}. */
@NullMarked
package jcuda.jcudpp;

import org.jspecify.annotations.NullMarked;
