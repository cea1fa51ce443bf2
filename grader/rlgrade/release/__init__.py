"""Every form in which an assignment goes out: to students, to nbgrader and to Gradescope."""
