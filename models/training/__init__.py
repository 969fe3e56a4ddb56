"""From labelled parts to an inspector that fits a board, and an honest figure for it."""
