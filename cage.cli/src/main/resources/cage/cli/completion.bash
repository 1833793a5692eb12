# Bash completion for cage.

# Adds the words on stdin, one a line, to the candidates.
_cage_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY
}

# Offers those lines of a command's output that start with $1. compgen -W would expand them, and they are not ours.
_cage_offer_lines() {
    local line
    while IFS= read -r line; do
        printf -v line %q "$line"
        [[ $line != "$1"* ]] || COMPREPLY+=("$line")
    done < <("${@:2}" 2>/dev/null)
}

# Offers the cached images. Bash replaces only $2, which is what follows the last colon of the word.
_cage_offer_images() {
    local typed=${COMP_LINE:0:COMP_POINT}
    typed=${typed##*[ =]}
    _cage_offer_lines "$typed" "$1" cache --quiet
    COMPREPLY=("${COMPREPLY[@]#"${typed%"$2"}"}")
}

_cage() {
    local cage=$1 word=$2 sandbox='' program='' kept='' image='' set='' value='' i
    # An option's value is empty for a flag, / for a path, @ for a checkpoint, % for an image, * for any text, or else
    # the choices.
    local -A options=()
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && ${COMP_WORDS[1]} == help ]]; then
        _cage_offer < <(compgen -W '@NAMES@ help --help --version' -- "$word")
        return
    fi
    case ${COMP_WORDS[1]} in
    # @TABLE@
    esac

    # Bash splits words at = and :, so those join what is on both sides.
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == [=:] ]]; then
            value=${value:-*}
        elif [[ $value ]]; then
            [[ $value == % && ${COMP_WORDS[i + 1]} == : ]] || value=
        elif [[ ${COMP_WORDS[i]} == -- ]]; then
            options=()
        elif [[ ${COMP_WORDS[i]} == -* ]]; then
            value=${options[${COMP_WORDS[i]}]-}
        elif [[ $kept ]]; then
            set=${COMP_WORDS[i]} kept=
        elif [[ $program && $sandbox ]]; then
            sandbox=
        elif [[ $program ]]; then
            value=/
            break
        fi
    done

    if [[ $value == % || ($image && $word != -*) ]]; then
        _cage_offer_images "$cage" "$word"
    elif [[ $value == / ]]; then
        compopt -o filenames 2>/dev/null
        _cage_offer < <(compgen -f -- "$word")
    elif [[ $value == '*' ]]; then
        return
    elif [[ $value == @ ]]; then
        _cage_offer_lines "$word" "$cage" changes "$set" --checkpoints
    elif [[ $value ]]; then
        _cage_offer < <(compgen -W "$value" -- "$word")
    elif [[ $word == -* || ! $sandbox$program$kept ]]; then
        _cage_offer < <(compgen -W "${!options[*]}" -- "$word")
    elif [[ $sandbox ]]; then
        # shellcheck disable=SC2086 # It holds the options of ps.
        _cage_offer_lines "$word" "$cage" ps $sandbox
    elif [[ $kept ]]; then
        _cage_offer_lines "$word" "$cage" changes --quiet
    else
        _cage_offer < <(compgen -c -- "$word")
    fi
}

complete -F _cage cage
