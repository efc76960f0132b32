# Rewrites javap's output so that each line names its class, and can be sorted.

# Splits a declaration at the spaces and commas outside its angle brackets.
function split_words(text, words,    count, depth, at, letter) {
  split("", words)
  count = 1
  for (at = 1; at <= length(text); at++) {
    letter = substr(text, at, 1)
    depth += (letter == "<") - (letter == ">")
    if (depth > 0 || letter !~ /[ ,]/) words[count] = words[count] letter
    else if (words[count] != "") count++
  }
  return count
}

/^[^ ].* [{]$/ { visible = $1 == "public" }
!visible { next }

# A class. Each supertype has its own line, so that one more is an addition and not a change.
/^[^ ].* [{]$/ {
  is_enum = / extends java\.lang\.Enum</
  ordinal = 0
  last = split_words($0, words) - 1
  declaration = words[1]
  for (at = 2; words[at - 1] !~ /^(class|interface)$/; at++) declaration = declaration " " words[at]
  class = words[at]
  sub(/<.*/, "", class)
  print class ": " declaration " " words[at]
  while (++at <= last) {
    if (words[at] ~ /^(extends|implements)$/) relation = words[at]
    else print class ": " relation " " words[at]
  }
}

# A member, without the modifiers that no caller can see.
/^  (public|protected) / {
  sub(/^ +/, "")
  sub(/;$/, "")
  while (sub(/ (native|strictfp|synchronized) /, " ")) {}
  if (is_enum && NF == 5 && $3 == "final" && $4 == class) $0 = $0 " (ordinal " ordinal++ ")"
  print class ": " $0
}
