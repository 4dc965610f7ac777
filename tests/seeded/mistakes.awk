# Lists the mistakes that can be planted in a source file, for `-v model=acc` or `omp`. Each is a
# line of fields between tabs: its kind, the line to replace, the first and the last line that
# count as the right one to name, and the new text.

{ text[NR] = $0 }

function is_directive(n) { return text[n] ~ "(#pragma |!\\$)" model " " }

function plant(kind, n, changed) {
    if (changed != text[n]) printf "%s\t%d\t%d\t%d\t%s\n", kind, n, first, last, changed
}

# Each occurrence in turn.
function replace_each(kind, n, old, new,    done, rest, at) {
    for (rest = text[n]; (at = index(rest, old)); rest = substr(rest, at + length(old))) {
        plant(kind, n, done substr(rest, 1, at - 1) new substr(rest, at + length(old)))
        done = done substr(rest, 1, at + length(old) - 1)
    }
}

function wrong_types(n, is_exit) {
    replace_each("wrong map type", n, " copyin(", " create(")
    replace_each("wrong map type", n, " copyout(", is_exit ? " delete(" : " create(")
    replace_each("wrong map type", n, " copy(", " copyin(")
    replace_each("wrong map type", n, " copy(", " copyout(")
    replace_each("wrong map type", n, " self(", " device(")
    replace_each("wrong map type", n, " device(", " self(")
    replace_each("wrong map type", n, " from(", " to(")
    replace_each("wrong map type", n, " to(", " from(")
    replace_each("wrong map type", n, "map(to:", "map(alloc:")
    replace_each("wrong map type", n, "map(from:", is_exit ? "map(release:" : "map(alloc:")
    replace_each("wrong map type", n, "map(tofrom:", "map(to:")
    replace_each("wrong map type", n, "map(tofrom:", "map(from:")
}

# The last bound of each section in a clause that allocates or copies.
function short_sections(n,    line, i, depth, end) {
    line = text[n]
    if (line ~ /present\(/) return
    for (i = 1; i <= length(line); i++) {
        if (substr(line, i, 2) ~ /[[(,0-9]:/ || substr(line, i, 2) == "[:") end = -1
        if (end && substr(line, i, 1) == "[" && substr(line, i + 1, 1) != ":") depth++
        if (end && substr(line, i, 1) ~ (is_fortran ? "[,)]" : "]") && depth-- == 0) {
            if (!is_fortran || substr(line, i) !~ /^, [^:)]*:/)
                plant("short section", n, substr(line, 1, i - 1) " - 1" substr(line, i))
            depth = end = 0
        }
    }
}

function wrong_bounds(n,    line, low, high, longer) {
    line = low = high = longer = text[n]
    if (is_fortran) {
        sub(/, /, " + 1, ", low)
        high = high " - 1"
        longer = longer " + 1"
    } else {
        sub(/; /, " + 1; ", low)
        match(line, /; [^;]*$/)
        high = substr(line, 1, RSTART - 1) " - 1" substr(line, RSTART)
        longer = substr(line, 1, RSTART - 1) " + 1" substr(line, RSTART)
    }
    # LLVM takes longer to build, so each of its loops gets one of the three.
    loops++
    if (model == "acc" || loops % 3 == 0) plant("wrong bound", n, low)
    if (model == "acc" || loops % 3 == 1) plant("wrong bound", n, high)
    if (model == "acc" || loops % 3 == 2) plant("wrong bound", n, longer)
}

# The first statement from a line on, past any directives.
function statement(n) {
    while (text[n] ~ /^ *(#pragma|!\$)/ || text[n - 1] ~ /\\$/) n++
    return n
}

function end_of(n,    indent) {
    if (text[n] !~ /^ *(for|do) /) return n
    indent = match(text[n], /[^ ]/)
    while (match(text[++n], /[^ ]/) > indent || text[n] ~ /^#|^$/) continue
    return n
}

END {
    is_fortran = FILENAME ~ /\.f90$/
    for (first = 1; first <= NR; first++) {
        if (!is_directive(first) || text[first] ~ / (end|routine|atomic) /) continue
        for (last = first; text[last] ~ /\\$/; ) last++
        directive_end = last
        body = statement(first)
        is_kernel = text[first] ~ /acc (parallel|serial)|omp target (teams|parallel)/
        if (is_kernel) last = end_of(body)
        for (n = first; n <= directive_end; n++) {
            wrong_types(n, text[first] ~ /exit data/)
            short_sections(n)
            changed = text[n]
            sub(/ reduction\([^)]*\)/, "", changed)
            plant("missing reduction", n, changed)
        }
        if (is_kernel && text[body] ~ /^ *(for|do) /) wrong_bounds(body)
        # What is left out has no line, so the statement that follows it counts too.
        if (text[first] ~ / (update|wait|taskwait)/) {
            last = end_of(body)
            plant(text[first] ~ / update/ ? "dropped update" : "dropped wait", first, "")
        }
    }
}
