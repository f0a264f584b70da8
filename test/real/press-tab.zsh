# Usage: zsh -f press-tab.zsh SHELL_COMMAND SETUP LINE...
# Starts an interactive shell on a pseudo-terminal, types each line, presses Tab and then Enter.
# SETUP makes `idrecon` a function that prints its arguments, so that what Tab added shows.
zmodload zsh/zpty
zpty shell $1
zpty -w shell "$2; echo READY''NOW"
zpty -r shell screen '*READYNOW*'
for line in "${@[3,-1]}"; do
  zpty -w -n shell "$line"$'\t\r'
  zpty -r shell screen '*RAN<*>DONE*'
  print -r -- "${${screen##*RAN<}%%>DONE*}"
done
zpty -d shell
