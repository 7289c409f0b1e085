# SPDX-License-Identifier: GPL-2.0
"""Opens a report in headless Chromium, and asks the browser what it laid out."""

import html
import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

import harness
from harness import CYCLE, MS, PAUSE, equal, event, header, run

CHARTS = ["heap", "phases", "pauses", "faults", "histogram", "utilisation"]

# The report runs no script, so a page around it does the looking.
PROBE = """<!DOCTYPE html><meta charset="utf-8"><pre></pre>
<iframe src="report.html" width="1000" height="800" onload="look(this.contentDocument)"></iframe>
<script>
function look(page) {
  const all = (selector, from = page) => [...from.querySelectorAll(selector)];
  const drawn = svg => all('polyline, rect, path:not(.grid)', svg).map(shape => {
    const box = shape.getBBox(), style = getComputedStyle(shape);
    return {x: box.x, y: box.y, width: box.width, height: box.height, colour: style.color};
  });
  document.querySelector('pre').textContent = JSON.stringify({
    tags: [...new Set(all('*').map(element => element.localName))],
    loaded: page.defaultView.performance.getEntriesByType('resource').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    source: page.querySelector('p').textContent,
    longest: page.getElementById('figure-pause_max_ns').textContent,
    rows: all('td:first-child').map(cell => cell.textContent),
    lanes: all('#phases text:not(.x)').map(label => label.textContent),
    charts: Object.fromEntries(all('svg').map(svg => [svg.parentNode.id, drawn(svg)])),
  });
}
</script>"""


def look(directory: Path, log: Path) -> Any:
    run("report", log, "--output", directory / "report.html")
    probe = directory / "probe.html"
    probe.write_text(PROBE)
    command = [
        os.environ.get("GCHEAP_CHROMIUM", "chromium"),
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        f"--user-data-dir={directory / 'profile'}",
        *("--allow-file-access-from-files", "--dump-dom", probe.as_uri()),
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    answer = re.search("<pre>(.+?)</pre>", result.stdout)
    assert answer, result
    return json.loads(html.unescape(answer[1]))


def test_the_report_in_a_browser(directory: Path) -> None:
    names = list(harness.AWKWARD_NAMES)
    events = [event(i, i * 9 * MS, i * MS + 9, PAUSE, name, i) for i, name in enumerate(names)]
    log = directory / "<b>'a' & \"b\".gclog"
    log.write_bytes(header() + b"".join(events) + event(7, 0, 100 * MS, CYCLE, b"Cycle", 9))
    page = look(directory, log)

    expected = [*map(harness.shown, names), "Cycle"]
    equal((page["rows"], page["lanes"]), (expected[::-1], expected))
    assert page["source"].startswith(str(log))
    assert not {"script", "img", "link"} & set(page["tags"])
    equal((page["loaded"], page["overflow"], page["longest"]), (0, 0, "6.00 ms"))

    equal(list(page["charts"]), CHARTS)
    for chart, shapes in page["charts"].items():
        assert shapes, chart
        for shape in shapes:
            assert shape["width"] > 0 and 0 <= shape["x"] <= 860 and shape["y"] >= 0, (chart, shape)
    heights = [bar["height"] for bar in page["charts"]["pauses"]]
    assert len(heights) == len(names) and abs(heights[6] / heights[3] - 2) < 0.02, heights
    committed, used = page["charts"]["heap"]
    assert committed["y"] < used["y"] and committed["colour"] != used["colour"]
    equal(page["charts"]["phases"][-1]["width"], 860)


harness.main(globals())
