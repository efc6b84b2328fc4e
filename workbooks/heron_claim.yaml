# A fictional claim. The form in 07_check_a_claim.ipynb edits this file.
model: Heron 2
benchmark: DeskBench
version: v2
score: 92%
cases: 50
metric: pass@5
source: Heron AI's technical report
run_by: Heron AI
first_party: true
model_version: heron-2-preview
failures_shown: false
cost_shown: false
