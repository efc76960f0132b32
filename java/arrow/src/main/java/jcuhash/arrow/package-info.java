/**
 * Arrow's batches as frames, and frames as Arrow's batches: see {@link jcuhash.arrow.ArrowFrames}.
 */
@NullMarked
package jcuhash.arrow;

import org.jspecify.annotations.NullMarked;
