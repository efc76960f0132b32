package jcuhash;

/**
 * What a write did with its rows. The three add up to the batch's length.
 *
 * @param added the first row of each new key
 * @param existing all other rows of keys that the table now has
 * @param failed every row of a key for which a fixed capacity had no room
 */
public record Inserted(long added, long existing, long failed) {}
