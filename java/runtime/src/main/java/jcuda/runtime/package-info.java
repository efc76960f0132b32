/** Devices, memory and events, with JCuda's names. Start at {@link jcuda.runtime.JCuda}. */
@NullMarked
package jcuda.runtime;

import org.jspecify.annotations.NullMarked;
