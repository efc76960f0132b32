#!/usr/bin/env bash
# Lists the public interface of a jar, one fact to a line. JAVA_HOME chooses the JDK.
set -euo pipefail

jar=${1:?usage: list-java.sh JAR}
jdk=${JAVA_HOME:+$JAVA_HOME/bin/}

# An automatic module exports all that it contains.
"${jdk}jar" --describe-module --file "$jar" | awk '
  $1 ~ /@/ { sub(/@.*/, "", $1); print "module " $1; automatic = $NF == "automatic" }
  $1 == "exports" || automatic && $1 == "contains" { print "module exports " $2 }
  $1 == "requires" && $NF == "transitive" { print "module requires transitive " $2 }'

"${jdk}jar" --list --file "$jar" |
  sed -n -e '\|^jcuhash/internal/|d' -e '/-info\.class$/d' -e 's/\.class$//p' |
  xargs "${jdk}javap" -protected -constants --class-path "$jar" |
  awk -f "$(dirname "$0")/javap.awk"
