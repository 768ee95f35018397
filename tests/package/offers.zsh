# offers.zsh FOLDER LINE: prints what zsh offers for the last word of LINE, with the completions in FOLDER.
# zsh completes only in its line editor, so this types into another zsh.
zmodload zsh/zpty
export FOLDER=$1 OFFERS=$(mktemp)
zpty shell zsh -f -i
zpty -w shell 'fpath=($FOLDER $fpath); autoload compinit; compinit -u -d ~/.zcompdump'
zpty -w shell 'compadd() {
  if [[ ${@[1,(i)(-|--)]} == *-[OAD]\ * ]]; then builtin compadd "$@"; return; fi
  local -a offers; builtin compadd -O offers "$@"; print -rl -- $offers >>$OFFERS; builtin compadd "$@" }'
zpty -w shell 'offer() { zle complete-word; exit }; zle -N offer; bindkey "^I" offer; echo "${:-rea}dy"'
zpty -r shell _ '*ready*'
zpty -w -n shell "$2"$'\t'
zpty -r shell >/dev/null
cat $OFFERS
rm $OFFERS
