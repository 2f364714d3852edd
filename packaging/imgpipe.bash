# Completion for bash. The command itself knows its options and stages.
# shellcheck shell=bash

_imgpipe() {
    # Bash splits words at : and =, so the line is split again here, as the shell will split it when it runs.
    local line=${COMP_LINE:0:COMP_POINT} words=() word='' quote='' letter i
    for ((i = 0; i < ${#line}; i++)); do
        letter=${line:i:1}
        if [[ $letter == "$quote" ]]; then
            quote=''
        elif [[ -z $quote && $letter == [\"\'] ]]; then
            quote=$letter
        elif [[ -z $quote && $letter == \\ ]]; then
            word+=${line:++i:1}
        elif [[ -z $quote && $letter == ' ' ]]; then
            [[ -z $word ]] || words+=("$word")
            word=''
        else
            word+=$letter
        fi
    done

    local found
    found=$("${1/#\~/$HOME}" --complete "${words[@]:1}" "$word" 2>/dev/null) || compopt -o default 2>/dev/null
    COMPREPLY=()
    [[ -n $found ]] || return 0
    mapfile -t COMPREPLY <<<"$found"
    # Bash replaces only its own idea of the word, which is $2.
    COMPREPLY=("${COMPREPLY[@]#"${word%"$2"}"}")
    # More may follow a parameter's name, or a stage in quotes. Bash closes the quote after an only candidate.
    if [[ ${COMPREPLY[0]} == *= ]]; then compopt -o nospace 2>/dev/null; fi
    if [[ -n $quote && ${#COMPREPLY[@]} == 1 ]]; then COMPREPLY+=("${COMPREPLY[0]} "); fi
    return 0
}

complete -F _imgpipe imgpipe
