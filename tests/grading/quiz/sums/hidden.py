from tutor.course.exercise import Case

HIDDEN = {"double": [Case("a secret name", 48_611, 97_222, points=2, message="Try large numbers.")]}
