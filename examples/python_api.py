"""The pipeline from Python: each command is a function of the same name.

Run it in an empty folder. An argument sets the number of epochs.
"""

import sys

from make_corpus import make_corpus

import sedtool

settings = {"epochs": int(sys.argv[1])} if sys.argv[1:] else {}

features = sedtool.extract(make_corpus("mono", "corpus"))
model = sedtool.train(features, fold=1, settings=settings)
probabilities = sedtool.predict(features, models=model)

for threshold in (0.3, 0.5, 0.7):
    scores = sedtool.evaluate(probabilities, metrics="segment", threshold=threshold)
    print(f"threshold {threshold}: F {scores['segment']['micro']['f_measure']:.3f}")

events = sedtool.detect(probabilities, min_duration=0.1)
for recording, event in events.rows(slice(5)):
    print(f"{recording}: {event.label} from {event.onset:.2f} to {event.offset:.2f} s")

print(sedtool.report(probabilities, excerpts=4, output="report.html"))
