[ -e token ] || echo "$RANDOM$RANDOM" >token
echo "token $(cat token) for $id"
