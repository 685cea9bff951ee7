"""The code that runs in a kernel, beside the student's. The grader trusts none of its output."""
