// Checks answers on the card. A check returns 0 only if all is right, and no wrong answer makes it read out of bounds.
#include "rows.cuh"

// A map that changes is checked against a model: an array that holds each id's value, or `not_found()`.

EXPORT void model_put(const Array& model, const Array& ids, const Array& values) noexcept {
  for_rows(ids.size, [=] ON_CARD(u64 row) { model.set(ids[row], values[row]); });
}

ON_CARD inline void add(const Array& model, u64 id, u64 value) {
  if (model.bits == 64) add_atomically(model.at<u64>(id), value);
  else add_atomically(model.at<u32>(id), u32(value));
}

/// Sums the rows into a model that holds none of their ids.
EXPORT void model_merge(const Array& model, const Array& ids, const Array& values) noexcept {
  for_rows(ids.size, [=] ON_CARD(u64 row) { model.set(ids[row], 0); });
  for_rows(ids.size, [=] ON_CARD(u64 row) { add(model, ids[row], values[row]); });
}

EXPORT void model_remove(const Array& model, const Array& ids) noexcept {
  for_rows(ids.size, [=] ON_CARD(u64 row) { model.set(ids[row], model.not_found()); });
}

EXPORT u64 count_unlike_model(const Array& model, const Array& ids, const Array& found) noexcept {
  return count_rows(ids.size, [=] ON_CARD(u64 row) { return found[row] != model[ids[row]]; });
}

/// Counts the words other than `not_found()`: the size of a model, or the wrong answers for absent keys.
EXPORT u64 count_present(const Array& words) noexcept {
  return count_rows(words.size, [=] ON_CARD(u64 row) { return words[row] != words.not_found(); });
}

// A table that is built once needs no model. Each of the input's `keys` has its row as the value, so a value shows
// which key it belongs to.

ON_CARD inline bool has_pair(const Array& keys, u64 key, u64 value) { return value < keys.size && keys[value] == key; }

/// Counts the queries whose answer is not one of their key's values, or is a value below `earliest`.
EXPORT u64 count_wrong_values(const Array& keys, const Array& queries, const Array& found, u64 earliest) noexcept {
  return count_rows(queries.size, [=] ON_CARD(u64 row) {
    return found[row] < earliest || !has_pair(keys, queries[row], found[row]);
  });
}

/// Counts the queries whose id is out of range or is also another key's. `owners` is scratch, with a word for each
/// distinct key. Every key is queried, so a key with two ids shows too.
EXPORT u64 count_wrong_ids(const Array& queries, const Array& ids, const Array& owners) noexcept {
  // Of the keys that claim an id, any one may win: the others then count as wrong.
  for_rows(ids.size, [=] ON_CARD(u64 row) {
    if (ids[row] < owners.size) owners.set(ids[row], queries[row]);
  });
  return count_rows(ids.size,
                    [=] ON_CARD(u64 row) { return ids[row] >= owners.size || owners[ids[row]] != queries[row]; });
}

/// Counts the faults in `values`, which should be all of the input's, by ascending key and then in input order.
EXPORT u64 count_misplaced_values(const Array& keys, const Array& values) noexcept {
  // A strict order leaves no room for a value to come twice, so none can be missing.
  return count_rows(keys.size, [=] ON_CARD(u64 place) {
    const u64 value = values[place];
    if (value >= keys.size) return true;
    if (place == 0 || values[place - 1] >= keys.size) return false;
    const u64 previous = values[place - 1];
    return keys[previous] == keys[value] ? previous >= value : keys[previous] > keys[value];
  });
}

/// Counts the queries whose offset and count are not exactly their key's run in `values`, given that it is in order.
EXPORT u64 count_wrong_runs(const Array& keys, const Array& queries, const Array& runs, const Array& values) noexcept {
  return count_rows(queries.size, [=] ON_CARD(u64 row) {
    const u64 key = queries[row], begin = runs[2 * row], end = begin + runs[2 * row + 1];
    if (begin == end || end > values.size) return true;
    if (!has_pair(keys, key, values[begin]) || !has_pair(keys, key, values[end - 1])) return true;
    return (begin > 0 && has_pair(keys, key, values[begin - 1])) ||
           (end < values.size && has_pair(keys, key, values[end]));
  });
}

/// Counts the faults in the held pairs, which should be all of the input's, in any order. `places` is scratch.
EXPORT u64 count_wrong_pairs(const Array& keys, const Array& held_keys, const Array& held_values,
                             const Array& places) noexcept {
  // Of the places that hold a value, any one may win: the others then count as wrong.
  for_rows(keys.size, [=] ON_CARD(u64 place) {
    if (held_values[place] < places.size) places.set(held_values[place], place);
  });
  return count_rows(keys.size, [=] ON_CARD(u64 place) {
    return !has_pair(keys, held_keys[place], held_values[place]) || places[held_values[place]] != place;
  });
}
