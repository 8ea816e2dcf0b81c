peer_venn_abers:
  _target_: venn_abers.VennAbers
  _convention_: {input: pair}
