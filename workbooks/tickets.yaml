# The first workbook's form edits this file, and `evalkit run tickets.yaml` runs it.
name: tickets
objective: Send each support ticket to the right team.
cases: ../data/tickets.csv
system: |-
  You route support tickets for a smart-home shop. The teams are:
  billing: charges, refunds and invoices
  shipping: late, lost or incomplete parcels
  technical: a device or the app misbehaves
  account: sign-in, access and personal data
prompt: |-
  Ticket: {{ input }}

  Which team takes this ticket: billing, shipping, technical or account? Reply with one word.
examples:
  - {input: My card shows a fee I don't recognise., expected: billing}
  - {input: The box never arrived., expected: shipping}
  - {input: The doorbell keeps restarting., expected: technical}
  - {input: I can't remember my password., expected: account}
graders: [label]
models:
  - {name: local, temperature: 0, max_tokens: 24}
attempts: 1
