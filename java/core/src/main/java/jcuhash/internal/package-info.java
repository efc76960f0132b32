/**
 * The loader and every native method. This is no API: it serves JCuHash's own modules, and changes
 * with any release.
 *
 * <p>Call {@link jcuhash.internal.NativeLibrary#load()} before a native method. Those behind the
 * packages {@link jcuhash} and {@code jcuhash.graph} throw their exceptions, and the others {@link
 * jcuhash.internal.StatusException}.
 */
@NullMarked
package jcuhash.internal;

import org.jspecify.annotations.NullMarked;
