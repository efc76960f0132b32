// Calls libcudf's join for distinct right keys, which its Python package lacks. cudf_distinct_join.py loads this.
#include <cudf/join/distinct_hash_join.hpp>
#include <vector>

using RowNumbers = std::unique_ptr<rmm::device_uvector<cudf::size_type>>;

struct Joined {
  RowNumbers left, right;
};

static cudf::table_view table_of_longs(void* const* columns, int count, int rows) {
  std::vector<cudf::column_view> views;
  for (int at = 0; at < count; at++)
    views.emplace_back(cudf::data_type(cudf::type_id::INT64), rows, columns[at], nullptr, 0);
  return cudf::table_view(views);
}

// `keys` has the left side's columns, and then as many of the right's. `out` gets the result's length, and the
// addresses of its left and its right row numbers. A left join has no left ones, since it keeps each row in its place.
extern "C" Joined* join(void* const* keys, int count, int left_rows, int right_rows, bool is_left_join, size_t* out) {
  const cudf::distinct_hash_join built(table_of_longs(keys + count, count, right_rows), cudf::null_equality::UNEQUAL);
  const cudf::table_view left = table_of_longs(keys, count, left_rows);
  Joined* joined = new Joined;
  if (is_left_join) joined->right = built.left_join(left);
  else std::tie(joined->left, joined->right) = built.inner_join(left);
  out[0] = joined->right->size();
  out[1] = is_left_join ? 0 : reinterpret_cast<size_t>(joined->left->data());
  out[2] = reinterpret_cast<size_t>(joined->right->data());
  return joined;
}

extern "C" void release(Joined* joined) { delete joined; }
