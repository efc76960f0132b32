# Lists the typedefs, enums, structs and variables in the output of `readelf --debug-dump=info`.

function type_name(entry) {
  if (entry == "") return "void"
  if (tag[entry] == "const_type") return type_name(type[entry]) " const"
  if (tag[entry] == "pointer_type") return type_name(type[entry]) " *"
  if (tag[entry] == "enumeration_type") return "enum " name[entry]
  if (tag[entry] == "structure_type") return "struct " name[entry]
  return entry in name ? name[entry] : tag[entry]
}

# An entry opens with " <depth><offset>: Abbrev Number: 1 (DW_TAG_member)", and its attributes follow.
/\(DW_TAG_/ {
  split($1, place, /[<>]+/)
  entry = "<0x" place[3] ">"
  tag[entry] = substr($NF, 9, length($NF) - 9)
  if (place[2] == 1) outer = entry
  else parent[entry] = outer
}
{ value = $0; sub(/.*: /, "", value) }
/DW_AT_name/ { name[entry] = value }
/DW_AT_type/ { type[entry] = value }
/DW_AT_byte_size/ { size[entry] = value }
/DW_AT_(const_value|data_member_location)/ { number[entry] = value }

END {
  for (entry in tag) {
    kind = tag[entry]
    if (kind ~ /^(typedef|variable)$/) print kind " " name[entry] ": " type_name(type[entry])
    if (kind ~ /^(enumeration|structure)_type$/) print type_name(entry) ": " size[entry] " bytes"
    if (kind == "enumerator") print type_name(parent[entry]) ": " name[entry] " = " number[entry]
    if (kind == "member") {
      print type_name(parent[entry]) ": at byte " number[entry] ", " type_name(type[entry]) " " name[entry]
    }
  }
}
