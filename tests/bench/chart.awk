# Draws the "Times faster" columns of the manual.
# usage: awk -f tests/bench/chart.awk docs/performance.md >docs/performance.svg
BEGIN { FS = " *[|] *"; left = 130; width = 560; top = 52; row = 30; split("#1f63d6 #b45309 #2f7d4f", colors, " ") }
/^### / { title = substr($0, 5) }
$7 == "Times faster" { titles[++tables] = title }
NF == 8 && $7 + 0 > 0 {
    gsub(/`/, "", $2)
    if (!($2 in rows)) rows[$2] = ++count
    ratios[tables, $2] = $7
}

function x(ratio) { return left + width * log(ratio) / log(500) }

END {
    bottom = top + count * row
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"720\" height=\"%d\" font-family=\"sans-serif\" font-size=\"12\">\n", bottom + 28
    print "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
    print "<text x=\"10\" y=\"20\" font-size=\"14\" font-weight=\"bold\">Times faster than PoCL-Remote</text>"
    for (i = split("1 2 5 10 20 50 100 200 500", ticks, " "); i; i--)
        printf "<path d=\"M%.0f %dV%d\" stroke=\"#dde1e6\"/><text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\">%dx</text>\n",
            x(ticks[i]), top, bottom, x(ticks[i]), bottom + 16, ticks[i]
    for (table = 1; table <= tables; table++)
        printf "<text x=\"%d\" y=\"41\" fill=\"%s\">&#9632; %s</text>\n", left + 190 * (table - 1), colors[table], titles[table]
    for (name in rows) names[rows[name]] = name
    for (i = 1; i <= count; i++) {
        y = top + (i - 1) * row
        printf "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n", left - 8, y + 19, names[i]
        for (table = 1; table <= tables; table++)
            if ((table, names[i]) in ratios)
                printf "<rect x=\"%d\" y=\"%d\" width=\"%.0f\" height=\"7\" fill=\"%s\"/>\n", left, y + 8 * table - 5,
                    x(ratios[table, names[i]]) - left, colors[table]
    }
    print "</svg>"
}
