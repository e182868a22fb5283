"""Learn a tree, read it, draw it and ask it about a new day."""

import infotree

X, y = infotree.datasets.load("golf")
print(infotree.rank_features(X, y).round(3), end="\n\n")

model = infotree.C45Classifier().fit(X, y)
print(model.to_text(), end="\n\n")
model.draw("golf.svg")

print(model.explain({"outlook": "sunny", "temperature": 70, "humidity": None, "windy": "false"}))
