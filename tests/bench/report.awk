# Prints the figures that tests/bench/run has gathered. Times are medians in microseconds.
$1 ~ /\.device$/ { device = $0; sub(/^[^ ]* /, "", device); next }
{ figure[$1] = $2 }

function goal(name, value, relation, limit, unit) {
    printf "%-58s %12.2f %-5s goal %s %g: %s\n", name, value, unit, relation, limit,
        (relation == "<=" ? value <= limit : value >= limit) ? "met" : "MISSED"
}

function ratio(name, over, under, relation, limit) {
    goal(name, figure[over] / figure[under], relation, limit, "x")
}

function share(name, whose, limit) {
    goal(name ", of bare TCP's speed", 100 * figure["tcp.move_256m"] / figure[whose], ">=", limit, "%")
}

END {
    printf "%s\nbare TCP: round trip %.1f, 1 MiB %.0f, 256 MiB %.0f\n\n%-20s", device, figure["tcp.round_trip"],
        figure["tcp.move_1m"], figure["tcp.move_256m"], ""
    columns = split("local icd library tls", sides)
    for (j = 1; j <= columns; j++)
        printf "%12s", sides[j]
    count = split("launch_finish launch_read burst job temporaries profiled upload_1m download_1m upload_64m " \
        "download_64m upload_256m download_256m upload_1g build_cold", cases)
    for (i = 1; i <= count; i++) {
        printf "\n%-20s", cases[i]
        for (j = 1; j <= columns; j++)
            printf "%12s", (sides[j] "." cases[i]) in figure ? sprintf("%.1f", figure[sides[j] "." cases[i]]) : ""
    }
    printf "\n\nJSON: /healthz %.1f, a launch %.1f\n\n", figure["http.healthz"], figure["http.launch"]

    figure["floor"] = figure["local.launch_finish"] + figure["tcp.round_trip"]
    ratio("library: launch and wait, over local plus a round trip", "library.launch_finish", "floor", "<=", 1.25)
    goal("library: pipelined launches", 1e6 / figure["library.burst"], ">=", 250000, "/s")
    share("library: 256 MiB up", "library.upload_256m", 80)
    share("library: 256 MiB down", "library.download_256m", 80)
    goal("the daemon's peak resident memory", figure["daemon.peak_kib"] * 1024 / 1e6, "<=", 50, "MB")
    ratio("cold build over local", "icd.build_cold", "local.build_cold", "<=", 1.5)
    ratio("cold build over cached, in the same session", "library.build_cold", "library.build_cached", ">=", 20)
    ratio("cold build over cached, in a new session", "library.build_cold", "library.build_cached_elsewhere", ">=", 20)
    figure["floor"] = figure["http.healthz"] + figure["local.launch_finish"]
    ratio("JSON launch, over /healthz plus a local launch", "http.launch", "floor", "<=", 2)
    goal("JSON launches in 8 sessions", 1e6 / figure["http.launch_in_8_sessions"], ">=", 10000, "/s")
    goal("POST /v1/run, small and warm", figure["http.run"] / 1000, "<=", 1, "ms")
    share("curl: PUT of 256 MiB", "curl.put", 60)
    share("curl: GET of 256 MiB", "curl.get", 60)
    split("image rectangle map", kinds)
    split("upload download", ways)
    for (j = 1; j <= 2; j++) {
        goal("TLS: " ways[j], 268435.456 / figure["tls." ways[j] "_256m"], ">=", 1, "GB/s")
        for (i = 1; i <= 3; i++)
            ratio(ways[j] " of 64 MiB, " kinds[i] " over plain", "icd." ways[j] "_" kinds[i], "icd." ways[j] "_64m", "<=", 1.5)
    }
    ratio("a job among 100,000 buffers and events, over alone", "icd.job_in_crowd", "icd.job", "<=", 1.5)
    ratio("a cache lookup among 10,000 entries, over alone", "full_cache.cache_lookup", "http.cache_lookup", "<=", 1.5)
    ratio("a job beside a 1 GiB upload, over alone", "beside_upload.job", "alone.job", "<=", 3)
    ratio("a job beside 500 idle connections, over alone", "beside_connections.job", "alone.job", "<=", 1.5)
    goal("the daemon and 32 idle sessions, of a core", figure["idle.percent"], "<=", 1, "%")
}
