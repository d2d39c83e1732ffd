# Prints the figures that tests/bench/run has gathered. Times are medians in microseconds.
$1 ~ /\.device$/ { device = $0; sub(/^[^ ]* /, "", device); next }
{ figure[$1] = $2 }

function goal(name, value, relation, limit, unit) {
    printf "%-58s %12.2f %-5s goal %s %g: %s\n", name, value, unit, relation, limit,
        (relation == "<=" ? value <= limit : value >= limit) ? "met" : "MISSED"
}

END {
    printf "%s\nbare TCP: round trip %.1f, 1 MiB %.0f, 256 MiB %.0f\n\n", device, figure["tcp.round_trip"],
        figure["tcp.move_1m"], figure["tcp.move_256m"]
    printf "%-16s %12s %12s\n", "", "local", "library"
    count = split("launch_finish launch_read burst job temporaries upload_1m download_1m upload_256m download_256m build_cold", cases)
    for (i = 1; i <= count; i++)
        printf "%-16s %12.1f %12.1f\n", cases[i], figure["local." cases[i]], figure["library." cases[i]]
    print ""
    goal("launch and wait, over local plus a TCP round trip",
        figure["library.launch_finish"] / (figure["local.launch_finish"] + figure["tcp.round_trip"]), "<=", 1.25, "x")
    goal("pipelined launches", 1e6 / figure["library.burst"], ">=", 250000, "/s")
    goal("256 MiB up, of bare TCP's speed", 100 * figure["tcp.move_256m"] / figure["library.upload_256m"], ">=", 80, "%")
    goal("256 MiB down, of bare TCP's speed", 100 * figure["tcp.move_256m"] / figure["library.download_256m"], ">=", 80, "%")
    goal("the daemon's peak resident memory", figure["daemon.peak_kib"] * 1024 / 1e6, "<=", 50, "MB")
    goal("cold build over cached, in the same session", figure["library.build_cold"] / figure["library.build_cached"], ">=", 20, "x")
    goal("cold build over cached, in a new session", figure["library.build_cold"] / figure["library.build_cached_elsewhere"], ">=", 20, "x")
}
