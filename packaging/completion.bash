# Bash completion for mtrack and mtrack-report. Options and keys come from each tool's --help.

_mtrack_words() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur")
}

_mtrack_options() {
    "${words[0]}" --help 2>/dev/null | sed -En 's/^ +(-., )?(--[a-z-]+).*/\2/p'
}

_mtrack_keys() {
    "${words[0]}" --help 2>/dev/null | sed -n '/^Keys:/,/max_bytes/p' | grep -ow '[a-z_]*'
}

_mtrack() {
    local cur prev words cword i
    _init_completion || return

    if ((cword == 1)); then
        _mtrack_words run dump --help --version
    elif [[ ${words[1]} == dump ]]; then
        if [[ $cur == -* ]]; then
            _mtrack_words --timeout --help
        elif [[ $prev != -t && $prev != --timeout ]]; then
            _mtrack_words "$(grep -ls '/libmtrack[^/]*\.so' /proc/[0-9]*/maps | cut -d/ -f3)"
        fi
    elif [[ ${words[1]} == run ]]; then
        # From the command on, completion is the command's own.
        for ((i = 2; i < COMP_CWORD; i++)); do
            case ${COMP_WORDS[i]} in
            --) ((i++)); break ;;
            -q | --quiet | --no-copies | --timing) ;;
            -*) [[ ${COMP_WORDS[++i]} == = ]] && ((i++)) ;;
            *) break ;;
            esac
        done
        if ((i < COMP_CWORD)) || [[ $i == "$COMP_CWORD" && ($prev == -- || $cur != -*) ]]; then
            _command_offset "$i"
        elif [[ $prev == -d || $prev == --dir ]]; then
            _filedir -d
        elif [[ $cur == -* ]]; then
            _mtrack_words "$(_mtrack_options | grep -vx -e --timeout -e --version)"
        fi
    fi
}

_mtrack_report() {
    local cur prev words cword
    _init_completion || return

    case $prev in
    -f | --format) _mtrack_words text json markdown html pprof collapsed prometheus packed ;;
    -g | --group) _mtrack_words site function file module category thread ;;
    -s | --sort | --metric) _mtrack_words "$(_mtrack_keys)" ;;
    --limit)
        _mtrack_words "$(_mtrack_keys | sed 's/max_bytes/peak_bytes/; s/$/=/')"
        compopt -o nospace 2>/dev/null
        ;;
    -o | --output | --suppressions) _filedir ;;
    --debug-dir | --sysroot) _filedir -d ;;
    -n | --top | --filter | --exclude | --category | --thread | --process | --wrappers) ;;
    *)
        if [[ $cur == -* ]]; then
            _mtrack_words "$(_mtrack_options)"
        else
            _filedir mtrack
        fi
        ;;
    esac
}

complete -F _mtrack mtrack
complete -F _mtrack_report mtrack-report
