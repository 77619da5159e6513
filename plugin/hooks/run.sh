# Every hook of the plugin: `run.sh EVENT`. It hands over to the installed compile-wiki, and always exits with 0.
#
# All that it knows of the program is that `compile-wiki plugin` writes plugin.sh, and that plugin.sh takes an
# event. So a plugin and a program of different versions work together.

event=$1
home=${COMPILE_WIKI_HOME:-$HOME/.compile-wiki}
case $home in "~"*) home=$HOME${home#?} ;; esac

leave() {
    command -p cat >/dev/null # The client reports a hook that leaves its input unread.
    exit 0
}

# This comes back only if plugin.sh is missing, or the program that wrote it is gone.
hand_over() {
    if [ -r "$home/plugin.sh" ]; then . "$home/plugin.sh"; fi
}

# Where `init` has registered its hooks, they do the work, and the plugin adds only its commands.
if [ "$event" != UserPromptExpansion ] &&
    command -p grep -qsF compile_wiki.hook.main "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json"; then
    leave
fi

hand_over "$event"

# Looking for the program takes time, which the hooks within a turn do not have.
case $event in SessionStart | UserPromptExpansion) ;; *) leave ;; esac

where='where SOURCE is a clone or the git URL of the repository that the plugin came from.'
if program=$(PATH=$PATH:$HOME/.local/bin && command -v compile-wiki); then
    "$program" plugin </dev/null >/dev/null 2>&1 && hand_over "$event"
    problem='the installed program is older than the plugin, or cannot start. Run `compile-wiki doctor`.'
    problem="$problem To upgrade it: \`uv tool install --reinstall SOURCE\`, $where"
else
    problem='the plugin needs the compile-wiki program, which was not found.'
    problem="$problem Install it with \`uv tool install SOURCE\` or \`pipx install SOURCE\`, $where"
fi

if [ "$event" = UserPromptExpansion ]; then
    printf '{"decision": "block", "reason": "compile-wiki: %s"}' "$problem"
elif [ ! -e "$home/plugin.told" ]; then
    (umask 077 && command -p mkdir -p "$home" && : >"$home/plugin.told") 2>/dev/null
    printf '{"systemMessage": "compile-wiki: %s"}' "$problem"
fi
leave
