from helper import act
W = "w.txt"
