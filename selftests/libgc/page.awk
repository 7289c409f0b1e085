# SPDX-License-Identifier: GPL-2.0
# Prints a web page with `sections` sections of prose, lists, links and nested tables.

function pick(limit)
{
	state = state * 16807 % 2147483647
	return state % limit
}

function words(count,    text)
{
	while (count--)
		text = text syllables[1 + pick(8)] syllables[1 + pick(8)] (pick(9) ? " " : " &amp; ")
	return text
}

function table(rows, depth,    row, column)
{
	print "<table border=1>"
	for (row = 0; row < rows; row++) {
		print "<tr>"
		for (column = 0; column < 3; column++) {
			print "<td><b>" pick(1000) "</b> " words(1 + pick(6))
			if (depth && !pick(12))
				table(2, depth - 1)
		}
	}
	print "</table>"
}

BEGIN {
	state = 1
	split("ka lo mi ne su tar vel zo", syllables)
	print "<html><head><title>Sections</title></head><body>"
	for (section = 0; section < sections; section++) {
		print "<h2 id=s" section ">Section " section "</h2><p>" words(60) "<ol>"
		for (item = 0; item < 4; item++)
			print "<li><a href=\"#s" pick(sections) "\">" words(3) "</a> " words(12)
		print "</ol>"
		table(4, 1)
	}
	print "</body></html>"
}
