#compdef imgpipe
# Completion for zsh. The command itself knows its options and stages.

local found also_files
local -a candidates shown
found=$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null) || also_files=1
candidates=(${(f)found})

# More may follow a parameter's name, or a stage in quotes.
if [[ $candidates[1] == *= || -n $compstate[quote] ]]; then
    shown=(${candidates##*[ ,]})
    compadd -S '' -d shown -a candidates
else
    compadd -a candidates
fi
if [[ -n $also_files ]]; then
    compset -P '--*='
    _files
fi
(( compstate[nmatches] ))
